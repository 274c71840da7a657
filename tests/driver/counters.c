// SPDX-License-Identifier: GPL-2.0 OR MIT
/* counters/ and hw_counters/. A card has those that were set before it was plugged in. */
#include <rdma/ib_mad.h>
#include <rdma/ib_pma.h>

#include "rdmatest.h"

/* Where the attribute starts in the data of a performance management datagram. */
#define PMA_OFFSET 40
#define PMA_SIZE 192

/* The setting "growth/ID" has the attribute's layout, so whole words can be added while no counter overflows. */
static void grow(struct card *card, u32 port, u16 id, __be64 *words)
{
	__be64 growth[PMA_SIZE / sizeof(__be64)];
	u64 busy = pulse_busy_us(card, true);
	char key[NAME_SIZE];
	size_t i;

	snprintf(key, sizeof(key), "growth/%u", id);
	if (setting_copy(card, key, port, growth, sizeof(growth)))
		return;
	for (i = 0; i < ARRAY_SIZE(growth); i++)
		be64_add_cpu(&words[i], be64_to_cpu(growth[i]) * busy);
}

/* The setting "pma/ID" is the attribute as it is on the wire. */
static int process_mad(struct ib_device *ibdev, int flags, u32 port, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *in, struct ib_mad *out, size_t *size,
		       u16 *pkey_index)
{
	struct card *card = card_of(ibdev);
	char key[NAME_SIZE];

	snprintf(key, sizeof(key), "pma/%u", be16_to_cpu(in->mad_hdr.attr_id));
	if (call_enter(card, OP_process_mad) || setting_copy(card, key, port, out->data + PMA_OFFSET, PMA_SIZE))
		return IB_MAD_RESULT_FAILURE;
	grow(card, port, be16_to_cpu(in->mad_hdr.attr_id), (__be64 *)(out->data + PMA_OFFSET));
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

static size_t count_of(const struct setting *setting)
{
	return setting->size / sizeof(struct counter);
}

static struct rdma_hw_stats *alloc_stats(struct card *card, int level)
{
	const struct rdma_stat_desc *descs = card->counter_descs[level];
	size_t i, count = count_of(card->counter_names[level]);
	struct rdma_hw_stats *stats = rdma_alloc_hw_stats_struct(descs, count, RDMA_HW_STATS_DEFAULT_LIFESPAN);

	for (i = 0; stats && i < count; i++)
		if (descs[i].flags & IB_STAT_FLAG_OPTIONAL)
			set_bit(i, stats->is_disabled);
	return stats;
}

static struct rdma_hw_stats *alloc_hw_device_stats(struct ib_device *ibdev)
{
	return alloc_stats(card_of(ibdev), 0);
}

static struct rdma_hw_stats *alloc_hw_port_stats(struct ib_device *ibdev, u32 port)
{
	return alloc_stats(card_of(ibdev), 1);
}

static int get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	struct card *card = card_of(ibdev);
	int error = call_enter(card, OP_get_hw_stats);
	struct setting *setting;
	size_t i;

	if (error)
		return error;
	setting = setting_get(card, "hw_counters", port);
	if (!setting)
		return -EINVAL;
	for (i = 0; i < min_t(size_t, stats->num_counters, count_of(setting)); i++)
		stats->value[i] = counter_value(card, setting, i);
	setting_put(setting);
	return stats->num_counters;
}

static int modify_hw_stat(struct ib_device *ibdev, u32 port, unsigned int index, bool enable)
{
	return call_enter(card_of(ibdev), OP_modify_hw_stat);
}

static const struct ib_device_ops pma_ops = { .process_mad = process_mad };

static const struct ib_device_ops level_ops[] = {
	{ .alloc_hw_device_stats = alloc_hw_device_stats, .get_hw_stats = get_hw_stats },
	{ .alloc_hw_port_stats = alloc_hw_port_stats, .get_hw_stats = get_hw_stats,
	  .modify_hw_stat = modify_hw_stat },
};

static int attach_level(struct card *card, struct ib_device *ibdev, int level)
{
	struct setting *names = setting_get(card, "hw_counters", level);
	struct rdma_stat_desc *descs;
	size_t i;

	if (!names)
		return 0;
	card->counter_names[level] = names;
	descs = card->counter_descs[level] = kcalloc(count_of(names), sizeof(*descs), GFP_KERNEL);
	if (!descs)
		return -ENOMEM;
	for (i = 0; i < count_of(names); i++) {
		const struct counter *counter = (struct counter *)names->data + i;

		if (!memchr(counter->name, 0, sizeof(counter->name)))
			return -ENAMETOOLONG;
		descs[i].name = counter->name;
		descs[i].flags = counter->optional ? IB_STAT_FLAG_OPTIONAL : 0;
	}
	ib_set_device_ops(ibdev, &level_ops[level]);
	return 0;
}

int counters_attach(struct card *card, struct ib_device *ibdev)
{
	struct setting *class_port_info = setting_get(card, "pma/1", 1);

	if (class_port_info)
		ib_set_device_ops(ibdev, &pma_ops);
	setting_put(class_port_info);
	return attach_level(card, ibdev, 0) ?: attach_level(card, ibdev, 1);
}

void counters_free(struct card *card)
{
	size_t level;

	for (level = 0; level < ARRAY_SIZE(card->counter_names); level++) {
		kfree(card->counter_descs[level]);
		setting_put(card->counter_names[level]);
		card->counter_descs[level] = NULL;
		card->counter_names[level] = NULL;
	}
}
