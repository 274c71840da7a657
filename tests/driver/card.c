// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The life of a card: made, given its settings, plugged in, destroyed. */
#include <linux/slab.h>

#include "rdmatest.h"

struct card *card_create(const char *name)
{
	struct card *card = kzalloc(sizeof(*card), GFP_KERNEL);

	if (!card)
		return NULL;
	strscpy(card->name, name, sizeof(card->name));
	spin_lock_init(&card->settings_lock);
	INIT_LIST_HEAD(&card->settings);
	init_waitqueue_head(&card->settings_changed);
	return card;
}

/* Stands in for a PCI function, as far as names and links in sysfs go. devlink needs it to be on some bus. */
static int add_function(struct card *card, struct card *physical_function)
{
	struct platform_device *function;
	struct device *parent;
	int error;

	function = platform_device_register_simple(card->shape.address, PLATFORM_DEVID_NONE, NULL, 0);
	if (IS_ERR(function))
		return PTR_ERR(function);
	card->function = function;
	parent = &function->dev;
	card->driver = kobject_create_and_add(card->shape.driver, &parent->kobj);
	if (!card->driver)
		return -ENOMEM;
	error = sysfs_create_link(&parent->kobj, card->driver, "driver");
	if (error || !physical_function)
		return error;
	if (!physical_function->function)
		return -ENODEV;
	return sysfs_create_link(&parent->kobj, &physical_function->function->dev.kobj, "physfn");
}

/* After a failure the card is only fit for card_destroy(). */
int card_plug(struct card *card, struct card *physical_function)
{
	if (card->shape.netdevs > MAX_NETDEVS)
		return -EINVAL;
	card->plugged = true;
	if (card->shape.sub_device)
		return rdma_side_add_below(card, physical_function);
	return add_function(card, physical_function) ?: health_add(card) ?: netdevs_add(card) ?: rdma_side_add(card);
}

void card_destroy(struct card *card)
{
	/* Unregistering waits for the calls that are under way. */
	WRITE_ONCE(card->leaving, true);
	wake_up_all(&card->settings_changed);

	rdma_side_remove(card);
	netdevs_remove(card);
	health_remove(card);
	kobject_put(card->driver);
	platform_device_unregister(card->function);
	settings_clear(card);
	kfree(card);
}
