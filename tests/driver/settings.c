// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a test has told a card to answer. */
#include <linux/slab.h>

#include "rdmatest.h"

static struct setting *find(struct card *card, const char *key, unsigned int index)
{
	struct setting *setting;

	list_for_each_entry(setting, &card->settings, node)
		if (setting->index == index && !strcmp(setting->key, key))
			return setting;
	return NULL;
}

static void release(struct kref *holders)
{
	kvfree(container_of(holders, struct setting, holders));
}

void setting_put(struct setting *setting)
{
	if (setting)
		kref_put(&setting->holders, release);
}

struct setting *setting_get(struct card *card, const char *key, unsigned int index)
{
	struct setting *setting;

	spin_lock(&card->settings_lock);
	setting = find(card, key, index);
	if (setting)
		kref_get(&setting->holders);
	spin_unlock(&card->settings_lock);
	return setting;
}

/* No data removes the setting. */
int setting_store(struct card *card, const char *key, unsigned int index, const void *data, size_t size)
{
	struct setting *old, *new = NULL;

	if (size) {
		new = kvzalloc(struct_size(new, data, size), GFP_KERNEL);
		if (!new)
			return -ENOMEM;
		kref_init(&new->holders);
		strscpy(new->key, key, sizeof(new->key));
		new->index = index;
		new->made = ktime_get();
		new->size = size;
		memcpy(new->data, data, size);
	}
	spin_lock(&card->settings_lock);
	old = find(card, key, index);
	if (old)
		list_del(&old->node);
	if (new)
		list_add(&new->node, &card->settings);
	spin_unlock(&card->settings_lock);
	setting_put(old);
	wake_up_all(&card->settings_changed);
	return 0;
}

/* What was never set is a feature that the card lacks. */
int setting_copy(struct card *card, const char *key, unsigned int index, void *out, size_t size)
{
	struct setting *setting = setting_get(card, key, index);
	int error = 0;

	if (!setting)
		return -EOPNOTSUPP;
	if (WARN(setting->size != size, "%s has %zu bytes, not %zu\n", key, setting->size, size))
		error = -EINVAL;
	else
		memcpy(out, setting->data, size);
	setting_put(setting);
	return error;
}

void settings_clear(struct card *card)
{
	struct setting *setting, *next;

	list_for_each_entry_safe(setting, next, &card->settings, node) {
		list_del(&setting->node);
		setting_put(setting);
	}
}
