/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Make-believe RDMA cards for tests in a VM. The driver knows no values of its own: each callback
 * answers from a setting, a named run of bytes that tests/lab/driver.py packs.
 */
#ifndef RDMATEST_H
#define RDMATEST_H

#include <linux/ethtool.h>
#include <linux/kref.h>
#include <linux/netdevice.h>
#include <linux/platform_device.h>
#include <linux/seq_file.h>
#include <rdma/ib_verbs.h>

#define NAME_SIZE 32
#define MAX_NETDEVS 12
#define ECN_ROLES 2
#define DEVLINKS 2
#define REPORTERS 3

#define FOR_EACH_OP(X) \
	X(query_device) X(query_port) X(query_gid) X(query_pkey) X(get_port_immutable) \
	X(get_link_layer) X(get_dev_fw_str) X(process_mad) X(get_hw_stats) X(modify_hw_stat) \
	X(get_phys_port_name) X(get_drvinfo) X(get_link) X(get_link_ksettings) X(get_link_ext_state) \
	X(get_sset_count) X(get_strings) X(get_ethtool_stats) X(get_fecparam) X(get_fec_stats) \
	X(get_module_eeprom) X(getpfc) X(getets) X(peer_getpfc) X(peer_getets) X(getbuffer) X(getdcbx) \
	X(get_pauseparam) X(get_ecn) X(recover)

#define AS_ENUM(name) OP_##name,
enum op { FOR_EACH_OP(AS_ENUM) OP_COUNT };

/* Never changed once made, so a holder needs no lock. */
struct setting {
	struct list_head node;
	struct kref holders;
	char key[NAME_SIZE];
	unsigned int index;
	ktime_t made;
	size_t size;
	u8 data[] __aligned(8);
};

/* The setting "shape", which is read once, when the card is plugged in. */
struct shape {
	__be64 guid;
	u32 ports; /* 0 makes a plain Ethernet card */
	u32 netdevs;
	u32 ethernet;
	u32 roce_v1; /* in place of v2 */
	u32 switchdev; /* the ports are for raw Ethernet, and have no GIDs */
	u32 devlink;
	u32 sub_device; /* of the physical function, not a VF of it */
	char address[NAME_SIZE];
	char driver[NAME_SIZE];
	char physical_function[NAME_SIZE]; /* the card of which this one is a VF */
} __packed;

/* The setting "place" of a netdev. Without it the Nth netdev is the Nth port's, and says so. */
struct place {
	u32 port, dev_port;
	char name[IFNAMSIZ];
};

/* An entry of the settings "hw_counters" and "statistics". */
struct counter {
	char name[ETH_GSTRING_LEN * 2];
	u64 value;
	u64 optional;
	u64 growth; /* in each microsecond of a pulse */
};

struct card {
	struct list_head node;
	char name[NAME_SIZE];
	struct shape shape;

	spinlock_t settings_lock;
	struct list_head settings;
	wait_queue_head_t settings_changed;

	atomic_t calls[OP_COUNT];
	atomic_t waiting[OP_COUNT];
	bool leaving;

	/* Of a pulse that is read in rounds, which takes one reader at a time. */
	u64 round_began;
	bool reading_pma;

	bool plugged;
	struct platform_device *function; /* a sub-device has none of its own */
	struct kobject *driver;
	struct net_device *netdevs[MAX_NETDEVS];
	struct ib_device *rdma;
	struct card *sub_device; /* while it is being added */
	const struct ib_gid_attr *held_gid;
	/* The core keeps pointers to the names. [0] is for the device, [1] for every port. */
	struct setting *counter_names[2];
	struct rdma_stat_desc *counter_descs[2];

	struct platform_device *auxiliary;
	struct devlink *devlinks[DEVLINKS];
	struct devlink_health_reporter *reporters[REPORTERS];
};

struct card_rdma {
	struct ib_device ibdev;
	struct card *card;
};

struct card_netdev {
	struct card *card;
	unsigned int index;
	struct place place;
	/* What the last count stood for: the core sizes its buffer by that. RTNL guards both. */
	struct setting *counted;
	unsigned int counts;
	struct kobject *ecn, *ecn_roles[ECN_ROLES];
};

static inline struct card *card_of(struct ib_device *ibdev)
{
	return container_of(ibdev, struct card_rdma, ibdev)->card;
}

/* settings.c. The index is a port or a netdev, counted from 1, or 0 for the whole card. */
int setting_store(struct card *card, const char *key, unsigned int index, const void *data, size_t size);
struct setting *setting_get(struct card *card, const char *key, unsigned int index);
void setting_put(struct setting *setting);
int setting_copy(struct card *card, const char *key, unsigned int index, void *out, size_t size);
void settings_clear(struct card *card);

/* calls.c */
int call_enter(struct card *card, enum op op);
void calls_show(struct seq_file *file, struct card *card);

/* card.c */
struct card *card_create(const char *name);
int card_plug(struct card *card, struct card *physical_function);
void card_destroy(struct card *card);

/* rdma.c */
int rdma_side_add(struct card *card);
int rdma_side_add_below(struct card *card, struct card *parent);
void rdma_side_remove(struct card *card);
int rdma_side_hold_gid(struct card *card, unsigned int port, unsigned int index);
int rdma_side_raise(struct card *card, unsigned int port, unsigned int event);

/* counters.c */
int counters_attach(struct card *card, struct ib_device *ibdev);
void counters_free(struct card *card);

/* health.c */
int health_add(struct card *card);
void health_remove(struct card *card);
int health_report(struct card *card, const char *reporter);

/* pulse.c */
u64 pulse_busy_us(struct card *card, bool pma);
u64 counter_value(struct card *card, const struct setting *counters, size_t place);

/* ecn.c. A netdev has the files if "ecn" was set before the card was plugged in. */
int ecn_add(struct net_device *netdev);
void ecn_remove(struct net_device *netdev);

/* netdev.c */
int netdevs_add(struct card *card);
void netdevs_remove(struct card *card);
int netdev_set_carrier(struct card *card, unsigned int index, bool on);
int netdev_enter(struct net_device *netdev, enum op op);
int netdev_answer(struct net_device *netdev, enum op op, const char *key, void *out, size_t size);

extern const struct ethtool_ops card_ethtool_ops;
extern const struct dcbnl_rtnl_ops card_dcb_ops;

#endif
