PRAGMA application_id = 1380207937;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE accepted_devices(device TEXT PRIMARY KEY, name TEXT NOT NULL, pci_address TEXT NOT NULL, guid INTEGER,
                                function INTEGER NOT NULL, pcie_gigatransfers REAL, pcie_lanes INTEGER);
CREATE TABLE accepted_ports(device TEXT NOT NULL, port INTEGER NOT NULL, link_layer INTEGER NOT NULL,
                              netdev TEXT NOT NULL, members TEXT NOT NULL, up INTEGER NOT NULL,
                              bits_per_second REAL, lanes INTEGER, members_up INTEGER NOT NULL);
CREATE TABLE alerts(rule TEXT NOT NULL, device TEXT NOT NULL, port INTEGER, member TEXT NOT NULL,
                      priority TEXT NOT NULL, direction TEXT NOT NULL, name TEXT NOT NULL, netdev TEXT NOT NULL,
                      severity TEXT NOT NULL, since INTEGER NOT NULL, message TEXT NOT NULL, next_step TEXT NOT NULL,
                      peer TEXT NOT NULL, fabric_check TEXT NOT NULL, lasting_severity TEXT, lasting_until INTEGER);
INSERT INTO "alerts" VALUES('RdmaFabricLinkLost','guid:0x0002c90300a00010',4,'','','','S1','','warning',1798576737884,'S1/4 <-> S2/4: the link (4X QDR) is down.','Check the cable and both switches. If it was removed on purpose, accept that with ''rdmawatch ack''.','','lost_link',NULL,NULL);
CREATE TABLE baseline_values(baseline TEXT NOT NULL REFERENCES baselines ON DELETE CASCADE, device TEXT NOT NULL,
                               port INTEGER, name TEXT NOT NULL, key TEXT NOT NULL, total INTEGER, fact TEXT);
CREATE TABLE baselines(name TEXT PRIMARY KEY, kind INTEGER NOT NULL, taken INTEGER NOT NULL);
CREATE TABLE documents(name TEXT PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO "documents" VALUES('fabric_master','0x0002c90300b000b1 H1/1');
INSERT INTO "documents" VALUES('fabric_cables','783964685991952	1	1	S1	783964687040688	1	0	H1	4X	QDR	0
783964685991952	2	1	S1	783964687040704	1	0	H2	4X	QDR	0
783964685991952	3	1	S1	783964685991968	3	1	S2	4X	QDR	1
783964685991952	4	1	S1	783964685991968	4	1	S2	4X	QDR	0
783964685991968	1	1	S2	783964687040720	1	0	H3	4X	QDR	0
783964685991968	2	1	S2	783964687040736	1	0	H4	4X	QDR	0
');
CREATE TABLE events(at INTEGER NOT NULL, kind TEXT NOT NULL, device TEXT NOT NULL, port INTEGER, name TEXT NOT NULL,
                      message TEXT NOT NULL, worrying INTEGER NOT NULL);
INSERT INTO "events" VALUES(1798576737374,'daemon','',NULL,'','rdmawatch 0.1.0 started',0);
INSERT INTO "events" VALUES(1798576737707,'operator','',NULL,'','acknowledged: S1/3 <-> S2/3',0);
INSERT INTO "events" VALUES(1798576737883,'link','guid:0x0002c90300a00010',4,'S1','S1/4 <-> S2/4 (4X QDR) is gone',1);
INSERT INTO "events" VALUES(1798576737884,'alert','guid:0x0002c90300a00010',4,'S1','firing: RdmaFabricLinkLost lost_link (warning): S1/4 <-> S2/4: the link (4X QDR) is down. Check the cable and both switches. If it was removed on purpose, accept that with ''rdmawatch ack''.',1);
INSERT INTO "events" VALUES(1798576738258,'daemon','',NULL,'','rdmawatch stopped',0);
CREATE TABLE history(unit INTEGER NOT NULL, start INTEGER NOT NULL, alerting INTEGER NOT NULL, packed BLOB NOT NULL);
CREATE TABLE history_units(id INTEGER PRIMARY KEY, device TEXT NOT NULL, port INTEGER, series TEXT NOT NULL,
                             name TEXT NOT NULL);
CREATE TABLE settings(key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('boot_id','');
INSERT INTO "settings" VALUES('host_name','');
INSERT INTO "settings" VALUES('machine_id','');
INSERT INTO "settings" VALUES('usual_round_trips','');
CREATE TABLE totals(device TEXT NOT NULL, port INTEGER, series TEXT NOT NULL, spelling TEXT NOT NULL,
                      raw INTEGER NOT NULL, total INTEGER NOT NULL, seen INTEGER NOT NULL);
CREATE INDEX baseline_values_by_baseline ON baseline_values(baseline);
CREATE INDEX events_by_time ON events(at);
CREATE INDEX history_units_by_device ON history_units(device, port);
CREATE INDEX history_by_unit ON history(unit, start);
COMMIT;
