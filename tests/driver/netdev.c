// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A card's netdevs, named CARDn1, CARDn2 and so on. They start up, with carrier, and count and drop every packet. */
#include <linux/etherdevice.h>
#include <linux/rtnetlink.h>

#include "rdmatest.h"

int netdev_enter(struct net_device *netdev, enum op op)
{
	struct card_netdev *own = netdev_priv(netdev);

	return call_enter(own->card, op);
}

int netdev_answer(struct net_device *netdev, enum op op, const char *key, void *out, size_t size)
{
	struct card_netdev *own = netdev_priv(netdev);

	return call_enter(own->card, op) ?: setting_copy(own->card, key, own->index, out, size);
}

static netdev_tx_t start_xmit(struct sk_buff *skb, struct net_device *netdev)
{
	netdev->stats.tx_packets++;
	dev_kfree_skb_any(skb);
	return NETDEV_TX_OK;
}

static int get_phys_port_name(struct net_device *netdev, char *name, size_t size)
{
	struct card_netdev *own = netdev_priv(netdev);

	snprintf(name, size, "%.*s", IFNAMSIZ, own->place.name);
	return netdev_enter(netdev, OP_get_phys_port_name);
}

static const struct net_device_ops ops = {
	.ndo_start_xmit = start_xmit,
	.ndo_set_mac_address = eth_mac_addr,
	.ndo_get_phys_port_name = get_phys_port_name,
};

static int add(struct card *card, unsigned int index)
{
	struct net_device *netdev = alloc_etherdev(sizeof(struct card_netdev));
	struct card_netdev *own;
	int error;

	if (!netdev)
		return -ENOMEM;
	own = netdev_priv(netdev);
	own->card = card;
	own->index = index;
	own->place = (struct place){ .port = index, .dev_port = index - 1 };
	snprintf(own->place.name, IFNAMSIZ, "p%u", index - 1);
	setting_copy(card, "place", index, &own->place, sizeof(own->place));
	netdev->dev_port = own->place.dev_port;
	netdev->max_mtu = ETH_MAX_MTU;
	netdev->netdev_ops = &ops;
	netdev->ethtool_ops = &card_ethtool_ops;
	netdev->dcbnl_ops = &card_dcb_ops;
	netdev->priv_flags |= IFF_NO_QUEUE;
	SET_NETDEV_DEV(netdev, &card->function->dev);
	eth_hw_addr_random(netdev);
	/* Without a change of carrier, operstate would stay "unknown". */
	netif_carrier_off(netdev);

	if (snprintf(netdev->name, IFNAMSIZ, "%sn%u", card->name, index) >= IFNAMSIZ)
		error = -ENAMETOOLONG;
	else
		error = register_netdev(netdev);
	if (error) {
		free_netdev(netdev);
		return error;
	}
	card->netdevs[index - 1] = netdev;
	rtnl_lock();
	error = dev_open(netdev, NULL);
	netif_carrier_on(netdev);
	rtnl_unlock();
	return error ?: ecn_add(netdev);
}

int netdevs_add(struct card *card)
{
	unsigned int index;
	int error = 0;

	for (index = 1; index <= card->shape.netdevs && !error; index++)
		error = add(card, index);
	return error;
}

void netdevs_remove(struct card *card)
{
	unsigned int i;

	for (i = 0; i < MAX_NETDEVS && card->netdevs[i]; i++) {
		struct card_netdev *own = netdev_priv(card->netdevs[i]);

		ecn_remove(card->netdevs[i]);
		unregister_netdev(card->netdevs[i]);
		setting_put(own->counted);
		free_netdev(card->netdevs[i]);
	}
}

int netdev_set_carrier(struct card *card, unsigned int index, bool on)
{
	if (index < 1 || index > MAX_NETDEVS || !card->netdevs[index - 1])
		return -ENODEV;
	if (on)
		netif_carrier_on(card->netdevs[index - 1]);
	else
		netif_carrier_off(card->netdevs[index - 1]);
	return 0;
}
