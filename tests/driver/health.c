// SPDX-License-Identifier: GPL-2.0 OR MIT
/* devlink health reporters as mlx5 has them: the firmware's on the function, and tx on a device below it. */
#include <net/devlink.h>

#include "rdmatest.h"

static int recover(struct devlink_health_reporter *reporter, void *context, struct netlink_ext_ack *extack)
{
	return call_enter(devlink_health_reporter_priv(reporter), OP_recover);
}

static const struct {
	struct devlink_health_reporter_ops ops;
	unsigned int devlink;
} kinds[REPORTERS] = {
	{ { .name = "fw" }, 0 },
	{ { .name = "fw_fatal", .recover = recover }, 0 },
	{ { .name = "tx", .recover = recover }, 1 },
};

static const struct devlink_ops no_ops;

int health_add(struct card *card)
{
	struct platform_device *auxiliary;
	size_t i;

	if (!card->shape.devlink)
		return 0;
	auxiliary = platform_device_register_data(&card->function->dev, "mlx5_core.eth", PLATFORM_DEVID_AUTO, NULL, 0);
	if (IS_ERR(auxiliary))
		return PTR_ERR(auxiliary);
	card->auxiliary = auxiliary;
	for (i = 0; i < DEVLINKS; i++) {
		card->devlinks[i] = devlink_alloc(&no_ops, 0, i ? &auxiliary->dev : &card->function->dev);
		if (!card->devlinks[i])
			return -ENOMEM;
		devlink_register(card->devlinks[i]);
	}
	for (i = 0; i < REPORTERS; i++) {
		struct devlink_health_reporter *reporter =
			devlink_health_reporter_create(card->devlinks[kinds[i].devlink], &kinds[i].ops, 0, card);

		if (IS_ERR(reporter))
			return PTR_ERR(reporter);
		card->reporters[i] = reporter;
	}
	return 0;
}

void health_remove(struct card *card)
{
	size_t i;

	for (i = 0; i < REPORTERS && card->reporters[i]; i++)
		devlink_health_reporter_destroy(card->reporters[i]);
	for (i = 0; i < DEVLINKS && card->devlinks[i]; i++) {
		devlink_unregister(card->devlinks[i]);
		devlink_free(card->devlinks[i]);
	}
	platform_device_unregister(card->auxiliary);
}

int health_report(struct card *card, const char *reporter)
{
	size_t i;

	for (i = 0; i < REPORTERS && card->reporters[i]; i++) {
		if (strcmp(kinds[i].ops.name, reporter))
			continue;
		/* Its result is that of the recovery, which a test may want to fail. */
		devlink_health_report(card->reporters[i], "a test asked for it", NULL);
		return 0;
	}
	return -ENOENT;
}
