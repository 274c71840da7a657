PRAGMA application_id = 1380207937;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE accepted_devices(device TEXT PRIMARY KEY, name TEXT NOT NULL, pci_address TEXT NOT NULL, guid INTEGER,
                                function INTEGER NOT NULL, pcie_gigatransfers REAL, pcie_lanes INTEGER);
INSERT INTO "accepted_devices" VALUES('pci:0000:11:00.0','mlx5_0','0000:11:00.0',783964686057473,0,32.0,16);
INSERT INTO "accepted_devices" VALUES('pci:0000:13:00.0','mlx5_1','0000:13:00.0',783964686057474,0,32.0,16);
INSERT INTO "accepted_devices" VALUES('pci:0000:15:00.0','retired','0000:15:00.0',783964686057477,0,32.0,16);
INSERT INTO "accepted_devices" VALUES('pci:0000:17:00.0','long_retired','0000:17:00.0',783964686057478,0,32.0,16);
INSERT INTO "accepted_devices" VALUES('pci:0000:19:00.0','roce','0000:19:00.0',783964686057479,0,32.0,16);
INSERT INTO "accepted_devices" VALUES('pci:0000:1b:00.0','tcp','0000:1b:00.0',783964686057480,0,32.0,16);
CREATE TABLE accepted_ports(device TEXT NOT NULL, port INTEGER NOT NULL, link_layer INTEGER NOT NULL,
                              netdev TEXT NOT NULL, members TEXT NOT NULL, up INTEGER NOT NULL,
                              bits_per_second REAL, lanes INTEGER, members_up INTEGER NOT NULL, role INTEGER NOT NULL DEFAULT 0, board_id TEXT NOT NULL DEFAULT '', hca_type TEXT NOT NULL DEFAULT '', carries_rdma INTEGER NOT NULL DEFAULT 0, far_end TEXT NOT NULL DEFAULT '', serial TEXT NOT NULL DEFAULT '', earlier_serial TEXT NOT NULL DEFAULT '');
INSERT INTO "accepted_ports" VALUES('pci:0000:11:00.0',1,1,'','',1,800000000000.0,4,0,0,'MT_0000000838','MT4131',1,'','','');
INSERT INTO "accepted_ports" VALUES('pci:0000:13:00.0',1,1,'','',1,800000000000.0,4,0,0,'MT_0000000838','MT4131',1,'','','');
INSERT INTO "accepted_ports" VALUES('pci:0000:15:00.0',1,1,'','',0,NULL,NULL,0,0,'MT_0000000838','MT4129',0,'','','');
INSERT INTO "accepted_ports" VALUES('pci:0000:17:00.0',1,1,'','',0,NULL,NULL,0,0,'MT_0000000838','MT4129',0,'','','');
INSERT INTO "accepted_ports" VALUES('pci:0000:19:00.0',1,2,'net_roce','',1,400000000000.0,NULL,0,0,'MT_0000000838','MT4129',1,'','','');
INSERT INTO "accepted_ports" VALUES('pci:0000:1b:00.0',1,2,'net_tcp','',1,25000000000.0,NULL,0,0,'MT_0000000225','MT4123',0,'','','');
CREATE TABLE alerts(rule TEXT NOT NULL, device TEXT NOT NULL, port INTEGER, member TEXT NOT NULL,
                      priority TEXT NOT NULL, direction TEXT NOT NULL, name TEXT NOT NULL, netdev TEXT NOT NULL,
                      severity TEXT NOT NULL, since INTEGER NOT NULL, message TEXT NOT NULL, next_step TEXT NOT NULL,
                      peer TEXT NOT NULL, fabric_check TEXT NOT NULL, lasting_severity TEXT, lasting_until INTEGER, may_drain INTEGER NOT NULL DEFAULT 1);
CREATE TABLE baseline_values(baseline TEXT NOT NULL REFERENCES baselines ON DELETE CASCADE, device TEXT NOT NULL,
                               port INTEGER, name TEXT NOT NULL, key TEXT NOT NULL, total INTEGER, fact TEXT);
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',NULL,'mlx5_0','GUID',NULL,'0x0002c90300a10001');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',NULL,'mlx5_0','PCI address',NULL,'0000:11:00.0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',NULL,'mlx5_0','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',NULL,'mlx5_0','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',NULL,'mlx5_0','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',NULL,'mlx5_0','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',NULL,'mlx5_0','name',NULL,'mlx5_0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',1,'mlx5_0','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',1,'mlx5_0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',1,'mlx5_0','rate',NULL,'800 Gb/s');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',1,'mlx5_0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',1,'mlx5_0','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:11:00.0',1,'mlx5_0','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',NULL,'mlx5_1','GUID',NULL,'0x0002c90300a10002');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',NULL,'mlx5_1','PCI address',NULL,'0000:13:00.0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',NULL,'mlx5_1','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',NULL,'mlx5_1','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',NULL,'mlx5_1','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',NULL,'mlx5_1','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',NULL,'mlx5_1','name',NULL,'mlx5_1');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',1,'mlx5_1','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',1,'mlx5_1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',1,'mlx5_1','rate',NULL,'800 Gb/s');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',1,'mlx5_1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',1,'mlx5_1','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:13:00.0',1,'mlx5_1','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',NULL,'retired','GUID',NULL,'0x0002c90300a10005');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',NULL,'retired','PCI address',NULL,'0000:15:00.0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',NULL,'retired','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',NULL,'retired','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',NULL,'retired','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',NULL,'retired','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',NULL,'retired','name',NULL,'retired');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',1,'retired','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',1,'retired','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',1,'retired','rate',NULL,'400 Gb/s');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',1,'retired','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',1,'retired','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:15:00.0',1,'retired','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',NULL,'long_retired','GUID',NULL,'0x0002c90300a10006');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',NULL,'long_retired','PCI address',NULL,'0000:17:00.0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',NULL,'long_retired','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',NULL,'long_retired','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',NULL,'long_retired','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',NULL,'long_retired','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',NULL,'long_retired','name',NULL,'long_retired');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',1,'long_retired','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:17:00.0',1,'long_retired','state',NULL,'DOWN/Polling');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',NULL,'roce','GUID',NULL,'0x0002c90300a10007');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',NULL,'roce','PCI address',NULL,'0000:19:00.0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',NULL,'roce','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',NULL,'roce','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',NULL,'roce','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',NULL,'roce','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',NULL,'roce','name',NULL,'roce');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',1,'roce','link layer',NULL,'Ethernet');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',1,'roce','netdev',NULL,'net_roce');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',1,'roce','rate',NULL,'400 Gb/s');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:19:00.0',1,'roce','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',NULL,'tcp','GUID',NULL,'0x0002c90300a10008');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',NULL,'tcp','PCI address',NULL,'0000:1b:00.0');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',NULL,'tcp','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',NULL,'tcp','board',NULL,'MT_0000000225');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',NULL,'tcp','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',NULL,'tcp','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',NULL,'tcp','name',NULL,'tcp');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',1,'tcp','link layer',NULL,'Ethernet');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',1,'tcp','netdev',NULL,'net_tcp');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',1,'tcp','rate',NULL,'25 Gb/s');
INSERT INTO "baseline_values" VALUES('initial','pci:0000:1b:00.0',1,'tcp','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',NULL,'smi0','GUID',NULL,'0x0002c90300a10001');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',NULL,'smi0','PCI address',NULL,'0000:11:00.0');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',NULL,'smi0','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',NULL,'smi0','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',NULL,'smi0','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',NULL,'smi0','name',NULL,'smi0');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',1,'smi0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',1,'smi0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',2,'smi0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',2,'smi0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',3,'smi0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',3,'smi0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',4,'smi0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:11:00.0',4,'smi0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',NULL,'smi1','GUID',NULL,'0x0002c90300a10002');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',NULL,'smi1','PCI address',NULL,'0000:13:00.0');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',NULL,'smi1','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',NULL,'smi1','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',NULL,'smi1','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',NULL,'smi1','name',NULL,'smi1');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',1,'smi1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',1,'smi1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',2,'smi1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',2,'smi1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',3,'smi1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',3,'smi1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',4,'smi1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('initial','smi:0000:13:00.0',4,'smi1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',NULL,'mlx5_0','GUID',NULL,'0x0002c90300a10001');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',NULL,'mlx5_0','PCI address',NULL,'0000:11:00.0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',NULL,'mlx5_0','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',NULL,'mlx5_0','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',NULL,'mlx5_0','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',NULL,'mlx5_0','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',NULL,'mlx5_0','name',NULL,'mlx5_0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',1,'mlx5_0','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',1,'mlx5_0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',1,'mlx5_0','rate',NULL,'800 Gb/s');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',1,'mlx5_0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',1,'mlx5_0','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:11:00.0',1,'mlx5_0','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',NULL,'mlx5_1','GUID',NULL,'0x0002c90300a10002');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',NULL,'mlx5_1','PCI address',NULL,'0000:13:00.0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',NULL,'mlx5_1','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',NULL,'mlx5_1','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',NULL,'mlx5_1','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',NULL,'mlx5_1','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',NULL,'mlx5_1','name',NULL,'mlx5_1');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',1,'mlx5_1','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',1,'mlx5_1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',1,'mlx5_1','rate',NULL,'800 Gb/s');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',1,'mlx5_1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',1,'mlx5_1','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:13:00.0',1,'mlx5_1','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',NULL,'retired','GUID',NULL,'0x0002c90300a10005');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',NULL,'retired','PCI address',NULL,'0000:15:00.0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',NULL,'retired','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',NULL,'retired','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',NULL,'retired','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',NULL,'retired','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',NULL,'retired','name',NULL,'retired');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',1,'retired','LID',NULL,'26');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',1,'retired','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',1,'retired','rate',NULL,'400 Gb/s');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',1,'retired','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',1,'retired','subnet manager LID',NULL,'3');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:15:00.0',1,'retired','width',NULL,'4X');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',NULL,'long_retired','GUID',NULL,'0x0002c90300a10006');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',NULL,'long_retired','PCI address',NULL,'0000:17:00.0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',NULL,'long_retired','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',NULL,'long_retired','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',NULL,'long_retired','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',NULL,'long_retired','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',NULL,'long_retired','name',NULL,'long_retired');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',1,'long_retired','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:17:00.0',1,'long_retired','state',NULL,'DOWN/Polling');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',NULL,'roce','GUID',NULL,'0x0002c90300a10007');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',NULL,'roce','PCI address',NULL,'0000:19:00.0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',NULL,'roce','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',NULL,'roce','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',NULL,'roce','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',NULL,'roce','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',NULL,'roce','name',NULL,'roce');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',1,'roce','link layer',NULL,'Ethernet');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',1,'roce','netdev',NULL,'net_roce');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',1,'roce','rate',NULL,'400 Gb/s');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:19:00.0',1,'roce','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',NULL,'tcp','GUID',NULL,'0x0002c90300a10008');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',NULL,'tcp','PCI address',NULL,'0000:1b:00.0');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',NULL,'tcp','PCIe link',NULL,'32 GT/s x16');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',NULL,'tcp','board',NULL,'MT_0000000225');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',NULL,'tcp','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',NULL,'tcp','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',NULL,'tcp','name',NULL,'tcp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',1,'tcp','link layer',NULL,'Ethernet');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',1,'tcp','netdev',NULL,'net_tcp');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',1,'tcp','rate',NULL,'25 Gb/s');
INSERT INTO "baseline_values" VALUES('recabled','pci:0000:1b:00.0',1,'tcp','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',NULL,'smi0','GUID',NULL,'0x0002c90300a10001');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',NULL,'smi0','PCI address',NULL,'0000:11:00.0');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',NULL,'smi0','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',NULL,'smi0','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',NULL,'smi0','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',NULL,'smi0','name',NULL,'smi0');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',1,'smi0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',1,'smi0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',2,'smi0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',2,'smi0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',3,'smi0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',3,'smi0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',4,'smi0','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:11:00.0',4,'smi0','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',NULL,'smi1','GUID',NULL,'0x0002c90300a10002');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',NULL,'smi1','PCI address',NULL,'0000:13:00.0');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',NULL,'smi1','board',NULL,'MT_0000000838');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',NULL,'smi1','driver',NULL,'mlx5_core');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',NULL,'smi1','firmware',NULL,'28.41.1000');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',NULL,'smi1','name',NULL,'smi1');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',1,'smi1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',1,'smi1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',2,'smi1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',2,'smi1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',3,'smi1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',3,'smi1','state',NULL,'ACTIVE/LinkUp');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',4,'smi1','link layer',NULL,'InfiniBand');
INSERT INTO "baseline_values" VALUES('recabled','smi:0000:13:00.0',4,'smi1','state',NULL,'ACTIVE/LinkUp');
CREATE TABLE baselines(name TEXT PRIMARY KEY, kind INTEGER NOT NULL, taken INTEGER NOT NULL);
INSERT INTO "baselines" VALUES('initial',0,1798579629587);
INSERT INTO "baselines" VALUES('recabled',2,1798579629753);
CREATE TABLE documents(name TEXT PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO "documents" VALUES('maintenance','{
  "work": [
    {
      "unit": [
        "pci:0000:17:00.0",
        1
      ],
      "name": "long_retired",
      "reason": "new optics",
      "by": "root",
      "start": 1798579630.1369998,
      "end": 1801171630.1369998
    }
  ],
  "settled": [
    {
      "unit": [
        "pci:0000:15:00.0",
        null
      ],
      "at": 1798579630.106
    },
    {
      "unit": [
        "pci:0000:17:00.0",
        null
      ],
      "at": 1798579630.122
    }
  ]
}
');
CREATE TABLE events(at INTEGER NOT NULL, kind TEXT NOT NULL, device TEXT NOT NULL, port INTEGER, name TEXT NOT NULL,
                      message TEXT NOT NULL, worrying INTEGER NOT NULL);
INSERT INTO "events" VALUES(1798579629575,'daemon','',NULL,'','rdmawatch 0.2.0 started',0);
INSERT INTO "events" VALUES(1798579629587,'alert','pci:0000:17:00.0',1,'long_retired','firing: RdmaPortDown (critical): The port is DOWN/Polling, and has been up before. No signal from the other end: the cable is out or broken, or the peer is off. Check the cable and the switch port. If this is intended, run ''rdmawatch ack long_retired/1''.',1);
INSERT INTO "events" VALUES(1798579629753,'operator','',NULL,'','baseline recabled saved',0);
INSERT INTO "events" VALUES(1798579629926,'link','pci:0000:15:00.0',1,'retired','DOWN/Polling (was ACTIVE/LinkUp)',1);
INSERT INTO "events" VALUES(1798579629938,'alert','pci:0000:15:00.0',1,'retired','firing: RdmaPortDown (critical): The port is DOWN/Polling, and has been up before. No signal from the other end: the cable is out or broken, or the peer is off. Check the cable and the switch port. If this is intended, run ''rdmawatch ack retired/1''.',1);
INSERT INTO "events" VALUES(1798579630106,'operator','pci:0000:15:00.0',NULL,'retired','acknowledged by root: accepted as it is now: retired/1: down; it was up at 400 Gb/s',0);
INSERT INTO "events" VALUES(1798579630106,'alert','pci:0000:15:00.0',1,'retired','cleared: RdmaPortDown: acknowledged',0);
INSERT INTO "events" VALUES(1798579630122,'operator','pci:0000:17:00.0',NULL,'long_retired','acknowledged by root: accepted as it is now: long_retired/1: down; it was up',0);
INSERT INTO "events" VALUES(1798579630122,'alert','pci:0000:17:00.0',1,'long_retired','cleared: RdmaPortDown: acknowledged',0);
INSERT INTO "events" VALUES(1798579630137,'operator','pci:0000:17:00.0',1,'long_retired','maintenance started by root, until 2027-01-28T21:27:10Z: new optics',0);
INSERT INTO "events" VALUES(1798579630162,'daemon','',NULL,'','rdmawatch stopped',0);
CREATE TABLE history(unit INTEGER NOT NULL, start INTEGER NOT NULL, alerting INTEGER NOT NULL, packed BLOB NOT NULL);
INSERT INTO "history" VALUES(1,1798579500000,0,X'8980044CA07F7F7F');
INSERT INTO "history" VALUES(2,1798579500000,0,X'897F7F7F7F');
INSERT INTO "history" VALUES(3,1798579500000,1,X'897F7F7F7F');
INSERT INTO "history" VALUES(4,1798579500000,1,X'897F7F7F7F');
INSERT INTO "history" VALUES(5,1798579500000,0,X'897F7F7F7F');
INSERT INTO "history" VALUES(6,1798579500000,0,X'897F7F7F7F');
CREATE TABLE history_units(id INTEGER PRIMARY KEY, device TEXT NOT NULL, port INTEGER, series TEXT NOT NULL,
                             name TEXT NOT NULL);
INSERT INTO "history_units" VALUES(1,'pci:0000:11:00.0',1,'port_receive_bytes//
port_receive_errors//
port_receive_packets//
port_transmit_bytes//
port_transmit_packets//','mlx5_0');
INSERT INTO "history_units" VALUES(2,'pci:0000:13:00.0',1,'port_receive_bytes//
port_receive_errors//
port_receive_packets//
port_transmit_bytes//
port_transmit_packets//','mlx5_1');
INSERT INTO "history_units" VALUES(3,'pci:0000:15:00.0',1,'port_receive_bytes//
port_receive_errors//
port_receive_packets//
port_transmit_bytes//
port_transmit_packets//','retired');
INSERT INTO "history_units" VALUES(4,'pci:0000:17:00.0',1,'port_receive_bytes//
port_receive_errors//
port_receive_packets//
port_transmit_bytes//
port_transmit_packets//','long_retired');
INSERT INTO "history_units" VALUES(5,'pci:0000:19:00.0',1,'port_receive_bytes//
port_receive_errors//
port_receive_packets//
port_transmit_bytes//
port_transmit_packets//','roce');
INSERT INTO "history_units" VALUES(6,'pci:0000:1b:00.0',1,'port_receive_bytes//
port_receive_errors//
port_receive_packets//
port_transmit_bytes//
port_transmit_packets//','tcp');
CREATE TABLE settings(key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('active_baseline','initial');
INSERT INTO "settings" VALUES('boot_id','some-boot-id');
INSERT INTO "settings" VALUES('host_name','node1');
INSERT INTO "settings" VALUES('machine_id','some-machine-id');
INSERT INTO "settings" VALUES('usual_round_trips','');
CREATE TABLE totals(device TEXT NOT NULL, port INTEGER, series TEXT NOT NULL, spelling TEXT NOT NULL,
                      raw INTEGER NOT NULL, total INTEGER NOT NULL, seen INTEGER NOT NULL);
INSERT INTO "totals" VALUES('pci:0000:11:00.0',1,'port_receive_bytes//','port_rcv_data',6000000000,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:11:00.0',1,'port_receive_errors//','port_rcv_errors',4,4,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:11:00.0',1,'port_receive_packets//','port_rcv_packets',8000000,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:11:00.0',1,'port_transmit_bytes//','port_xmit_data',7000000000,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:11:00.0',1,'port_transmit_packets//','port_xmit_packets',9000000,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:13:00.0',1,'port_receive_bytes//','port_rcv_data',6000000000,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:13:00.0',1,'port_receive_errors//','port_rcv_errors',0,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:13:00.0',1,'port_receive_packets//','port_rcv_packets',8000000,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:13:00.0',1,'port_transmit_bytes//','port_xmit_data',7000000000,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:13:00.0',1,'port_transmit_packets//','port_xmit_packets',9000000,0,1798579630126);
INSERT INTO "totals" VALUES('pci:0000:15:00.0',1,'port_receive_bytes//','port_rcv_data',6000000000,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:15:00.0',1,'port_receive_errors//','port_rcv_errors',0,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:15:00.0',1,'port_receive_packets//','port_rcv_packets',8000000,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:15:00.0',1,'port_transmit_bytes//','port_xmit_data',7000000000,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:15:00.0',1,'port_transmit_packets//','port_xmit_packets',9000000,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:17:00.0',1,'port_receive_bytes//','port_rcv_data',6000000000,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:17:00.0',1,'port_receive_errors//','port_rcv_errors',0,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:17:00.0',1,'port_receive_packets//','port_rcv_packets',8000000,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:17:00.0',1,'port_transmit_bytes//','port_xmit_data',7000000000,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:17:00.0',1,'port_transmit_packets//','port_xmit_packets',9000000,0,1798579630127);
INSERT INTO "totals" VALUES('pci:0000:19:00.0',1,'port_receive_bytes//','port_rcv_data',6000000000,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:19:00.0',1,'port_receive_errors//','port_rcv_errors',0,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:19:00.0',1,'port_receive_packets//','port_rcv_packets',8000000,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:19:00.0',1,'port_transmit_bytes//','port_xmit_data',7000000000,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:19:00.0',1,'port_transmit_packets//','port_xmit_packets',9000000,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:1b:00.0',1,'port_receive_bytes//','port_rcv_data',0,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:1b:00.0',1,'port_receive_errors//','port_rcv_errors',0,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:1b:00.0',1,'port_receive_packets//','port_rcv_packets',0,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:1b:00.0',1,'port_transmit_bytes//','port_xmit_data',0,0,1798579630128);
INSERT INTO "totals" VALUES('pci:0000:1b:00.0',1,'port_transmit_packets//','port_xmit_packets',0,0,1798579630128);
CREATE TABLE waivers(device TEXT NOT NULL, port INTEGER, trait INTEGER NOT NULL, value TEXT NOT NULL);
INSERT INTO "waivers" VALUES('pci:0000:15:00.0',1,0,'');
INSERT INTO "waivers" VALUES('pci:0000:15:00.0',1,2,'32 GT/s x16');
INSERT INTO "waivers" VALUES('pci:0000:15:00.0',1,4,'28.41.1000');
INSERT INTO "waivers" VALUES('pci:0000:17:00.0',1,0,'');
INSERT INTO "waivers" VALUES('pci:0000:17:00.0',1,2,'32 GT/s x16');
INSERT INTO "waivers" VALUES('pci:0000:17:00.0',1,4,'28.41.1000');
CREATE INDEX baseline_values_by_baseline ON baseline_values(baseline);
CREATE INDEX events_by_time ON events(at);
CREATE INDEX history_units_by_device ON history_units(device, port);
CREATE INDEX history_by_unit ON history(unit, start);
COMMIT;
