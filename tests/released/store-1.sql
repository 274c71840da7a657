PRAGMA application_id = 1380207937;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE accepted_devices(device TEXT PRIMARY KEY, name TEXT NOT NULL, pci_address TEXT NOT NULL, guid INTEGER,
                                function INTEGER NOT NULL, pcie_gigatransfers REAL, pcie_lanes INTEGER);
INSERT INTO "accepted_devices" VALUES('pci:0000:01:00.0','mlx5_0','0000:01:00.0',783964686057473,0,32.0,16);
INSERT INTO "accepted_devices" VALUES('pci:0000:02:00.0','mlx5_1','0000:02:00.0',783964686057474,0,NULL,NULL);
CREATE TABLE accepted_ports(device TEXT NOT NULL, port INTEGER NOT NULL, link_layer INTEGER NOT NULL,
                              netdev TEXT NOT NULL, members TEXT NOT NULL, up INTEGER NOT NULL,
                              bits_per_second REAL, lanes INTEGER, members_up INTEGER NOT NULL);
INSERT INTO "accepted_ports" VALUES('pci:0000:01:00.0',1,1,'','',1,100000000000.0,4,0);
INSERT INTO "accepted_ports" VALUES('pci:0000:02:00.0',1,1,'','',1,100000000000.0,4,0);
CREATE TABLE alerts(rule TEXT NOT NULL, device TEXT NOT NULL, port INTEGER, member TEXT NOT NULL,
                      priority TEXT NOT NULL, direction TEXT NOT NULL, name TEXT NOT NULL, netdev TEXT NOT NULL,
                      severity TEXT NOT NULL, since INTEGER NOT NULL, message TEXT NOT NULL, next_step TEXT NOT NULL,
                      peer TEXT NOT NULL, fabric_check TEXT NOT NULL, lasting_severity TEXT, lasting_until INTEGER);
INSERT INTO "alerts" VALUES('RdmaPortDown','pci:0000:02:00.0',1,'','','','mlx5_1','','critical',1798227201942,'The port is DOWN/Polling, and has been up before. No signal from the other end: the cable is out or broken, or the peer is off.','Check the cable and the switch port. If this is intended, run ''rdmawatch ack mlx5_1/1''.','','',NULL,NULL);
CREATE TABLE baseline_values(baseline TEXT NOT NULL REFERENCES baselines ON DELETE CASCADE, device TEXT NOT NULL,
                               port INTEGER, name TEXT NOT NULL, key TEXT NOT NULL, total INTEGER, fact TEXT);
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',NULL,'mlx5_0','GUID',NULL,'0x0002c90300a10001');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',NULL,'mlx5_0','PCI address',NULL,'0000:01:00.0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',NULL,'mlx5_0','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',NULL,'mlx5_0','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',NULL,'mlx5_0','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',NULL,'mlx5_0','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',NULL,'mlx5_0','name',NULL,'mlx5_0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',1,'mlx5_0','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',1,'mlx5_0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',1,'mlx5_0','rate',NULL,'100 Gb/s');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',1,'mlx5_0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',1,'mlx5_0','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:01:00.0',1,'mlx5_0','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',NULL,'mlx5_1','GUID',NULL,'0x0002c90300a10002');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',NULL,'mlx5_1','PCI address',NULL,'0000:02:00.0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',NULL,'mlx5_1','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',NULL,'mlx5_1','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',NULL,'mlx5_1','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',NULL,'mlx5_1','name',NULL,'mlx5_1');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',1,'mlx5_1','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',1,'mlx5_1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',1,'mlx5_1','rate',NULL,'100 Gb/s');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',1,'mlx5_1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',1,'mlx5_1','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:02:00.0',1,'mlx5_1','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',NULL,'mlx5_0','GUID',NULL,'0x0002c90300a10001');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',NULL,'mlx5_0','PCI address',NULL,'0000:01:00.0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',NULL,'mlx5_0','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',NULL,'mlx5_0','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',NULL,'mlx5_0','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',NULL,'mlx5_0','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',NULL,'mlx5_0','name',NULL,'mlx5_0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',1,'mlx5_0','port_receive_errors//',2,NULL);
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',1,'mlx5_0','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',1,'mlx5_0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',1,'mlx5_0','rate',NULL,'100 Gb/s');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',1,'mlx5_0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',1,'mlx5_0','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:01:00.0',1,'mlx5_0','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',NULL,'mlx5_1','GUID',NULL,'0x0002c90300a10002');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',NULL,'mlx5_1','PCI address',NULL,'0000:02:00.0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',NULL,'mlx5_1','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',NULL,'mlx5_1','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',NULL,'mlx5_1','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',NULL,'mlx5_1','name',NULL,'mlx5_1');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',1,'mlx5_1','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',1,'mlx5_1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',1,'mlx5_1','rate',NULL,'100 Gb/s');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',1,'mlx5_1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',1,'mlx5_1','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:02:00.0',1,'mlx5_1','width',NULL,'4X');
CREATE TABLE baselines(name TEXT PRIMARY KEY, kind INTEGER NOT NULL, taken INTEGER NOT NULL);
INSERT INTO "baselines" VALUES('initial',0,1798227201642);
INSERT INTO "baselines" VALUES('recabled',2,1798227201809);
CREATE TABLE documents(name TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE events(at INTEGER NOT NULL, kind TEXT NOT NULL, device TEXT NOT NULL, port INTEGER, name TEXT NOT NULL,
                      message TEXT NOT NULL, worrying INTEGER NOT NULL);
INSERT INTO "events" VALUES(1798227201633,'daemon','',NULL,'','rdmawatch 0.1.0 started',0);
INSERT INTO "events" VALUES(1798227201809,'operator','',NULL,'','baseline recabled saved',0);
INSERT INTO "events" VALUES(1798227201809,'operator','',NULL,'','baseline recabled is now the active one',0);
INSERT INTO "events" VALUES(1798227201934,'link','pci:0000:02:00.0',1,'mlx5_1','DOWN/Polling (was ACTIVE/LinkUp)',1);
INSERT INTO "events" VALUES(1798227201942,'alert','pci:0000:02:00.0',1,'mlx5_1','firing: RdmaPortDown (critical): The port is DOWN/Polling, and has been up before. No signal from the other end: the cable is out or broken, or the peer is off. Check the cable and the switch port. If this is intended, run ''rdmawatch ack mlx5_1/1''.',1);
INSERT INTO "events" VALUES(1798227201999,'daemon','',NULL,'','rdmawatch stopped',0);
CREATE TABLE history(unit INTEGER NOT NULL, start INTEGER NOT NULL, alerting INTEGER NOT NULL, packed BLOB NOT NULL);
INSERT INTO "history" VALUES(1,1798227000000,0,X'857F7F7F7F7F7F7F7F7F7F7F7F80074B607F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F');
INSERT INTO "history" VALUES(2,1798227000000,1,X'857F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F7F');
CREATE TABLE history_units(id INTEGER PRIMARY KEY, device TEXT NOT NULL, port INTEGER, series TEXT NOT NULL,
                             name TEXT NOT NULL);
INSERT INTO "history_units" VALUES(1,'pci:0000:01:00.0',1,'ack_timeouts//
cnp_handled//
cnp_ignored//
cnp_sent//
ecn_marked_packets//
out_of_buffer//
out_of_sequence//
port_excessive_buffer_overrun_errors//
port_link_downed//
port_link_error_recoveries//
port_local_link_integrity_errors//
port_receive_bytes//
port_receive_constraint_errors//
port_receive_errors//
port_receive_multicast_packets//
port_receive_packets//
port_receive_remote_physical_errors//
port_receive_switch_relay_errors//
port_receive_unicast_packets//
port_symbol_errors//
port_transmit_bytes//
port_transmit_constraint_errors//
port_transmit_discards//
port_transmit_multicast_packets//
port_transmit_packets//
port_transmit_unicast_packets//
port_transmit_wait_ticks//
port_vl15_dropped//
sequence_naks_received//
write_requests_received//','mlx5_0');
INSERT INTO "history_units" VALUES(2,'pci:0000:02:00.0',1,'ack_timeouts//
cnp_handled//
cnp_ignored//
cnp_sent//
ecn_marked_packets//
out_of_buffer//
out_of_sequence//
port_excessive_buffer_overrun_errors//
port_link_downed//
port_link_error_recoveries//
port_local_link_integrity_errors//
port_receive_bytes//
port_receive_constraint_errors//
port_receive_errors//
port_receive_multicast_packets//
port_receive_packets//
port_receive_remote_physical_errors//
port_receive_switch_relay_errors//
port_receive_unicast_packets//
port_symbol_errors//
port_transmit_bytes//
port_transmit_constraint_errors//
port_transmit_discards//
port_transmit_multicast_packets//
port_transmit_packets//
port_transmit_unicast_packets//
port_transmit_wait_ticks//
port_vl15_dropped//
sequence_naks_received//
write_requests_received//','mlx5_1');
CREATE TABLE settings(key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('active_baseline','recabled');
INSERT INTO "settings" VALUES('boot_id','some-boot-id');
INSERT INTO "settings" VALUES('host_name','node1');
INSERT INTO "settings" VALUES('machine_id','some-machine-id');
INSERT INTO "settings" VALUES('usual_round_trips','');
CREATE TABLE totals(device TEXT NOT NULL, port INTEGER, series TEXT NOT NULL, spelling TEXT NOT NULL,
                      raw INTEGER NOT NULL, total INTEGER NOT NULL, seen INTEGER NOT NULL);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'ack_timeouts//','local_ack_timeout_err',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'cnp_handled//','rp_cnp_handled',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'cnp_ignored//','rp_cnp_ignored',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'cnp_sent//','np_cnp_sent',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'ecn_marked_packets//','np_ecn_marked_roce_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'out_of_buffer//','out_of_buffer',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'out_of_sequence//','out_of_sequence',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_excessive_buffer_overrun_errors//','excessive_buffer_overrun_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_link_downed//','link_downed',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_link_error_recoveries//','link_error_recovery',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_local_link_integrity_errors//','local_link_integrity_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_receive_bytes//','port_rcv_data',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_receive_constraint_errors//','port_rcv_constraint_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_receive_errors//','port_rcv_errors',7,7,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_receive_multicast_packets//','multicast_rcv_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_receive_packets//','port_rcv_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_receive_remote_physical_errors//','port_rcv_remote_physical_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_receive_switch_relay_errors//','port_rcv_switch_relay_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_receive_unicast_packets//','unicast_rcv_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_symbol_errors//','symbol_error',100,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_transmit_bytes//','port_xmit_data',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_transmit_constraint_errors//','port_xmit_constraint_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_transmit_discards//','port_xmit_discards',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_transmit_multicast_packets//','multicast_xmit_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_transmit_packets//','port_xmit_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_transmit_unicast_packets//','unicast_xmit_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_transmit_wait_ticks//','port_xmit_wait',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'port_vl15_dropped//','VL15_dropped',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'sequence_naks_received//','packet_seq_err',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:01:00.0',1,'write_requests_received//','rx_write_requests',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'ack_timeouts//','local_ack_timeout_err',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'cnp_handled//','rp_cnp_handled',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'cnp_ignored//','rp_cnp_ignored',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'cnp_sent//','np_cnp_sent',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'ecn_marked_packets//','np_ecn_marked_roce_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'out_of_buffer//','out_of_buffer',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'out_of_sequence//','out_of_sequence',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_excessive_buffer_overrun_errors//','excessive_buffer_overrun_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_link_downed//','link_downed',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_link_error_recoveries//','link_error_recovery',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_local_link_integrity_errors//','local_link_integrity_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_receive_bytes//','port_rcv_data',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_receive_constraint_errors//','port_rcv_constraint_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_receive_errors//','port_rcv_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_receive_multicast_packets//','multicast_rcv_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_receive_packets//','port_rcv_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_receive_remote_physical_errors//','port_rcv_remote_physical_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_receive_switch_relay_errors//','port_rcv_switch_relay_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_receive_unicast_packets//','unicast_rcv_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_symbol_errors//','symbol_error',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_transmit_bytes//','port_xmit_data',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_transmit_constraint_errors//','port_xmit_constraint_errors',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_transmit_discards//','port_xmit_discards',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_transmit_multicast_packets//','multicast_xmit_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_transmit_packets//','port_xmit_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_transmit_unicast_packets//','unicast_xmit_packets',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_transmit_wait_ticks//','port_xmit_wait',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'port_vl15_dropped//','VL15_dropped',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'sequence_naks_received//','packet_seq_err',0,0,1798227201934);
INSERT INTO "totals" VALUES('pci:0000:02:00.0',1,'write_requests_received//','rx_write_requests',0,0,1798227201934);
CREATE INDEX baseline_values_by_baseline ON baseline_values(baseline);
CREATE INDEX events_by_time ON events(at);
CREATE INDEX history_units_by_device ON history_units(device, port);
CREATE INDEX history_by_unit ON history(unit, start);
COMMIT;
