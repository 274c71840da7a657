// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A netdev's ecn/roce_{np,rp}/enable/N, as NVIDIA's own driver has them. The setting "ecn" is a bitmap for each role. */
#include "rdmatest.h"

static const char *const roles[ECN_ROLES] = { "roce_np", "roce_rp" };

static ssize_t show(struct kobject *role, struct kobj_attribute *file, char *text)
{
	struct net_device *netdev = to_net_dev(kobj_to_dev(role->parent->parent));
	struct card_netdev *own = netdev_priv(netdev);
	u8 enabled[ECN_ROLES];
	int error = netdev_answer(netdev, OP_get_ecn, "ecn", enabled, sizeof(enabled));

	return error ?: sysfs_emit(text, "%d\n", enabled[role == own->ecn_roles[1]] >> (*file->attr.name - '0') & 1);
}

#define PRIORITY(n) (&(struct kobj_attribute){ .attr = { .name = #n, .mode = 0444 }, .show = show }.attr)
static struct attribute *files[] = { PRIORITY(0), PRIORITY(1), PRIORITY(2), PRIORITY(3),
				     PRIORITY(4), PRIORITY(5), PRIORITY(6), PRIORITY(7), NULL };
static const struct attribute_group enable = { .name = "enable", .attrs = files };

int ecn_add(struct net_device *netdev)
{
	struct card_netdev *own = netdev_priv(netdev);
	u8 enabled[ECN_ROLES];
	int role, error = 0;

	if (setting_copy(own->card, "ecn", own->index, enabled, sizeof(enabled)))
		return 0;
	own->ecn = kobject_create_and_add("ecn", &netdev->dev.kobj);
	if (!own->ecn)
		return -ENOMEM;
	for (role = 0; role < ECN_ROLES && !error; role++) {
		own->ecn_roles[role] = kobject_create_and_add(roles[role], own->ecn);
		error = own->ecn_roles[role] ? sysfs_create_group(own->ecn_roles[role], &enable) : -ENOMEM;
	}
	return error;
}

void ecn_remove(struct net_device *netdev)
{
	struct card_netdev *own = netdev_priv(netdev);
	int role;

	for (role = 0; role < ECN_ROLES; role++)
		kobject_put(own->ecn_roles[role]);
	kobject_put(own->ecn);
}
