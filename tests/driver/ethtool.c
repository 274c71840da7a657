// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What ethtool asks of a netdev: statistics, link, pause, FEC and the module's memory. */
#include "rdmatest.h"

#define HALF_PAGE 128

/* With "swap_every" set to N, every Nth request finds the other of two sets of statistics. */
static const char *current_set(struct card_netdev *own)
{
	u32 period = 0;

	setting_copy(own->card, "swap_every", own->index, &period, sizeof(period));
	return period && own->counts++ / period % 2 ? "other_statistics" : "statistics";
}

static size_t counted(const struct card_netdev *own)
{
	return own->counted ? own->counted->size / sizeof(struct counter) : 0;
}

static int get_sset_count(struct net_device *netdev, int set)
{
	struct card_netdev *own = netdev_priv(netdev);
	int error = netdev_enter(netdev, OP_get_sset_count);

	if (error || set != ETH_SS_STATS)
		return error ?: -EOPNOTSUPP;
	setting_put(own->counted);
	own->counted = setting_get(own->card, current_set(own), own->index);
	return own->counted ? counted(own) : -EOPNOTSUPP;
}

static void get_strings(struct net_device *netdev, u32 set, u8 *names)
{
	struct card_netdev *own = netdev_priv(netdev);
	size_t i;

	netdev_enter(netdev, OP_get_strings);
	for (i = 0; i < counted(own); i++)
		memcpy(names + i * ETH_GSTRING_LEN, ((struct counter *)own->counted->data)[i].name, ETH_GSTRING_LEN);
}

static void get_ethtool_stats(struct net_device *netdev, struct ethtool_stats *request, u64 *values)
{
	struct card_netdev *own = netdev_priv(netdev);
	size_t i;

	netdev_enter(netdev, OP_get_ethtool_stats);
	for (i = 0; i < counted(own); i++)
		values[i] = counter_value(own->card, own->counted, i);
}

static void get_drvinfo(struct net_device *netdev, struct ethtool_drvinfo *info)
{
	struct card_netdev *own = netdev_priv(netdev);

	netdev_enter(netdev, OP_get_drvinfo);
	strscpy(info->driver, own->card->shape.driver, sizeof(info->driver));
	strscpy(info->bus_info, own->card->shape.address, sizeof(info->bus_info));
}

static u32 get_link(struct net_device *netdev)
{
	netdev_enter(netdev, OP_get_link);
	return netif_carrier_ok(netdev);
}

static int get_link_ksettings(struct net_device *netdev, struct ethtool_link_ksettings *link)
{
	u32 megabits;
	int error = netdev_answer(netdev, OP_get_link_ksettings, "speed", &megabits, sizeof(megabits));

	if (error)
		return error;
	link->base.speed = netif_carrier_ok(netdev) ? megabits : SPEED_UNKNOWN;
	link->base.duplex = DUPLEX_FULL;
	return 0;
}

static void get_pauseparam(struct net_device *netdev, struct ethtool_pauseparam *pause)
{
	u32 enabled[2] = {};

	netdev_answer(netdev, OP_get_pauseparam, "pause", enabled, sizeof(enabled));
	pause->rx_pause = enabled[0];
	pause->tx_pause = enabled[1];
}

static int get_link_ext_state(struct net_device *netdev, struct ethtool_link_ext_state_info *info)
{
	u32 state[2];
	int error = netdev_answer(netdev, OP_get_link_ext_state, "down_reason", state, sizeof(state));

	if (error)
		return error == -EOPNOTSUPP ? -ENODATA : error;
	if (netif_carrier_ok(netdev))
		return -ENODATA;
	info->link_ext_state = state[0];
	info->__link_ext_substate = state[1];
	return 0;
}

static int get_fecparam(struct net_device *netdev, struct ethtool_fecparam *fec)
{
	fec->fec = ETHTOOL_FEC_AUTO;
	return netdev_answer(netdev, OP_get_fecparam, "fec", &fec->active_fec, sizeof(fec->active_fec));
}

static void get_fec_stats(struct net_device *netdev, struct ethtool_fec_stats *stats)
{
	u64 totals[3];

	if (netdev_answer(netdev, OP_get_fec_stats, "fec_statistics", totals, sizeof(totals)))
		return;
	stats->corrected_blocks.total = totals[0];
	stats->uncorrectable_blocks.total = totals[1];
	stats->corrected_bits.total = totals[2];
}

/* The setting "eeprom/ADDRESS/BANK/PAGE" is an upper half page; the lower half is the same on all pages. */
static int get_module_eeprom_by_page(struct net_device *netdev, const struct ethtool_module_eeprom *request,
				     struct netlink_ext_ack *extack)
{
	u32 offset = request->offset % HALF_PAGE;
	char key[NAME_SIZE];
	u8 half[HALF_PAGE];
	int error;

	if (offset + request->length > HALF_PAGE)
		return -EINVAL;
	if (request->offset < HALF_PAGE)
		snprintf(key, sizeof(key), "eeprom/%u/lower", request->i2c_address);
	else
		snprintf(key, sizeof(key), "eeprom/%u/%u/%u", request->i2c_address, request->bank, request->page);
	error = netdev_answer(netdev, OP_get_module_eeprom, key, half, sizeof(half));
	if (error)
		return error == -EOPNOTSUPP ? -EIO : error;
	memcpy(request->data, half + offset, request->length);
	return request->length;
}

const struct ethtool_ops card_ethtool_ops = {
	.get_sset_count = get_sset_count,
	.get_strings = get_strings,
	.get_ethtool_stats = get_ethtool_stats,
	.get_drvinfo = get_drvinfo,
	.get_link = get_link,
	.get_link_ksettings = get_link_ksettings,
	.get_pauseparam = get_pauseparam,
	.get_link_ext_state = get_link_ext_state,
	.get_fecparam = get_fecparam,
	.get_fec_stats = get_fec_stats,
	.get_module_eeprom_by_page = get_module_eeprom_by_page,
};
