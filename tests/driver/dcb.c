// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Data centre bridging. The application table is the kernel's own, so `dcb app` fills it. */
#include <net/dcbnl.h>

#include "rdmatest.h"

static int getpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	return netdev_answer(netdev, OP_getpfc, "pfc", pfc, sizeof(*pfc));
}

static int getets(struct net_device *netdev, struct ieee_ets *ets)
{
	return netdev_answer(netdev, OP_getets, "ets", ets, sizeof(*ets));
}

static int peer_getpfc(struct net_device *netdev, struct ieee_pfc *pfc)
{
	return netdev_answer(netdev, OP_peer_getpfc, "peer_pfc", pfc, sizeof(*pfc));
}

static int peer_getets(struct net_device *netdev, struct ieee_ets *ets)
{
	return netdev_answer(netdev, OP_peer_getets, "peer_ets", ets, sizeof(*ets));
}

static int getbuffer(struct net_device *netdev, struct dcbnl_buffer *buffer)
{
	return netdev_answer(netdev, OP_getbuffer, "buffer", buffer, sizeof(*buffer));
}

static u8 getdcbx(struct net_device *netdev)
{
	u8 mode = 0;

	netdev_answer(netdev, OP_getdcbx, "dcbx", &mode, sizeof(mode));
	return mode;
}

const struct dcbnl_rtnl_ops card_dcb_ops = {
	.ieee_getpfc = getpfc,
	.ieee_getets = getets,
	.ieee_peer_getpfc = peer_getpfc,
	.ieee_peer_getets = peer_getets,
	.dcbnl_getbuffer = getbuffer,
	.getdcbx = getdcbx,
};
