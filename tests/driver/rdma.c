// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The RDMA device: identity, ports and events. It has no verbs, so no kernel client attaches to it. */
#include <linux/module.h>
#include <linux/version.h>
#include <rdma/ib_cache.h>

#include "rdmatest.h"

/* The setting "port". */
struct port {
	u32 state, physical_state, width, speed, lid, sm_lid, lmc;
};

/* The setting "pkeys" has as many entries, as has mlx5's table. */
#define PKEYS 128

#define HAS_SUB_DEVICES (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0))

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata)
{
	attr->sys_image_guid = ibdev->node_guid;
	return call_enter(card_of(ibdev), OP_query_device);
}

static int query_port(struct ib_device *ibdev, u32 number, struct ib_port_attr *attr)
{
	struct card *card = card_of(ibdev);
	struct port port;
	u8 on;
	int error = call_enter(card, OP_query_port) ?: setting_copy(card, "port", number, &port, sizeof(port));

	if (error)
		return error;
	attr->state = port.state;
	attr->phys_state = port.physical_state;
	attr->active_width = port.width;
	attr->active_speed = port.speed;
	attr->lid = port.lid;
	attr->sm_lid = port.sm_lid;
	attr->lmc = port.lmc;
	attr->max_mtu = attr->active_mtu = IB_MTU_4096;
	attr->gid_tbl_len = card->shape.switchdev ? 0 : card->shape.ethernet ? 8 : 1;
	attr->pkey_tbl_len = card->shape.ethernet ? 1 : PKEYS;
	if (!setting_copy(card, "netdev_rate", number, &on, sizeof(on)))
		return ib_get_eth_speed(ibdev, number, &attr->active_speed, &attr->active_width);
	return 0;
}

static int get_port_immutable(struct ib_device *ibdev, u32 number, struct ib_port_immutable *immutable)
{
	struct card *card = card_of(ibdev);
	struct ib_port_attr attr = {};
	int error = call_enter(card, OP_get_port_immutable) ?: query_port(ibdev, number, &attr);

	immutable->gid_tbl_len = attr.gid_tbl_len;
	immutable->pkey_tbl_len = attr.pkey_tbl_len;
	if (!card->shape.ethernet)
		immutable->core_cap_flags = RDMA_CORE_CAP_PROT_IB;
	else if (card->shape.switchdev)
		immutable->core_cap_flags = RDMA_CORE_PORT_RAW_PACKET;
	else
		immutable->core_cap_flags =
			card->shape.roce_v1 ? RDMA_CORE_CAP_PROT_ROCE : RDMA_CORE_CAP_PROT_ROCE_UDP_ENCAP;
	return error;
}

static int query_gid(struct ib_device *ibdev, u32 number, int index, union ib_gid *gid)
{
	gid->global.subnet_prefix = cpu_to_be64(0xfe80ULL << 48);
	gid->global.interface_id = cpu_to_be64(be64_to_cpu(ibdev->node_guid) + number);
	return call_enter(card_of(ibdev), OP_query_gid);
}

static int query_pkey(struct ib_device *ibdev, u32 number, u16 index, u16 *pkey)
{
	u16 table[PKEYS] = { 0xffff };

	if (index >= PKEYS)
		return -EINVAL;
	setting_copy(card_of(ibdev), "pkeys", number, table, sizeof(table));
	*pkey = table[index];
	return call_enter(card_of(ibdev), OP_query_pkey);
}

static enum rdma_link_layer get_link_layer(struct ib_device *ibdev, u32 number)
{
	struct card *card = card_of(ibdev);

	call_enter(card, OP_get_link_layer);
	return card->shape.ethernet ? IB_LINK_LAYER_ETHERNET : IB_LINK_LAYER_INFINIBAND;
}

static void get_dev_fw_str(struct ib_device *ibdev, char *text)
{
	strscpy(text, call_enter(card_of(ibdev), OP_get_dev_fw_str) ? "" : "1.2.3", IB_FW_VERSION_NAME_MAX);
}

static int register_device(struct card *card, struct device *function);

static void unregister_device(struct ib_device *ibdev)
{
	card_of(ibdev)->rdma = NULL;
	ib_unregister_device(ibdev);
	ib_dealloc_device(ibdev);
}

#if HAS_SUB_DEVICES
static struct ib_device *add_sub_dev(struct ib_device *parent, enum rdma_nl_dev_type type, const char *name)
{
	struct card *card = card_of(parent)->sub_device;
	int error = card ? register_device(card, parent->dev.parent) : -EOPNOTSUPP;

	return error ? ERR_PTR(error) : card->rdma;
}
#endif

static const struct ib_device_ops ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_UNKNOWN,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.get_link_layer = get_link_layer,
	.get_dev_fw_str = get_dev_fw_str,
#if HAS_SUB_DEVICES
	.add_sub_dev = add_sub_dev,
	.del_sub_dev = unregister_device,
#endif
};

static int register_device(struct card *card, struct device *function)
{
	struct card_rdma *rdma;
	struct ib_device *ibdev;
	unsigned int i;
	int error;

	rdma = ib_alloc_device(card_rdma, ibdev);
	if (!rdma)
		return -ENOMEM;
	rdma->card = card;
	ibdev = &rdma->ibdev;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = card->shape.guid;
	ibdev->phys_port_cnt = card->shape.ports;
	ibdev->num_comp_vectors = 1;
	ibdev->dev.parent = function;
	ib_set_device_ops(ibdev, &ops);

	error = counters_attach(card, ibdev);
	/* As with IPoIB, only dev_port ties a netdev to an InfiniBand port. */
	for (i = 0; card->shape.ethernet && i < card->shape.netdevs && !error; i++) {
		struct card_netdev *own = netdev_priv(card->netdevs[i]);

		if (own->place.port <= card->shape.ports)
			error = ib_device_set_netdev(ibdev, card->netdevs[i], own->place.port);
	}
	error = error ?: ib_register_device(ibdev, card->name, NULL);
	if (error)
		ib_dealloc_device(ibdev);
	else
		card->rdma = ibdev;
	return error;
}

int rdma_side_add(struct card *card)
{
	return card->shape.ports ? register_device(card, &card->function->dev) : 0;
}

/* As `rdma dev add NAME type SMI parent PARENT` does, which Debian 12's rdma lacks. */
int rdma_side_add_below(struct card *card, struct card *parent)
{
	int error = -EOPNOTSUPP;

	if (!parent || !parent->rdma || card->shape.netdevs)
		return -EINVAL;
#if HAS_SUB_DEVICES
	parent->sub_device = card;
	error = ib_add_sub_device(parent->rdma, RDMA_DEVICE_TYPE_SMI, card->name);
	parent->sub_device = NULL;
#endif
	return error;
}

void rdma_side_remove(struct card *card)
{
	if (card->held_gid)
		rdma_put_gid_attr(card->held_gid);
	card->held_gid = NULL;
#if HAS_SUB_DEVICES
	if (card->rdma && card->shape.sub_device && ib_device_try_get(card->rdma))
		ib_del_sub_device_and_put(card->rdma);
#endif
	if (card->rdma)
		unregister_device(card->rdma);
	counters_free(card);
}

/* As a job's queue pair does, until the device goes. */
int rdma_side_hold_gid(struct card *card, unsigned int port, unsigned int index)
{
	const struct ib_gid_attr *gid;

	if (!card->rdma || card->held_gid)
		return -EINVAL;
	gid = rdma_get_gid_attr(card->rdma, port, index);
	if (IS_ERR(gid))
		return PTR_ERR(gid);
	card->held_gid = gid;
	return 0;
}

int rdma_side_raise(struct card *card, unsigned int port, unsigned int number)
{
	struct ib_event event = { .device = card->rdma, .element.port_num = port, .event = number };

	if (!card->rdma || !rdma_is_port_valid(card->rdma, port))
		return -ENODEV;
	ib_dispatch_event(&event);
	return 0;
}
