// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The RDMA device: identity, ports and events. It has no verbs, so no kernel client attaches to it. */
#include <linux/module.h>

#include "rdmatest.h"

/* The setting "port". */
struct port {
	u32 state, physical_state, width, speed, lid, sm_lid, lmc;
};

/* The setting "pkeys" has as many entries. */
#define PKEYS 8

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata)
{
	attr->sys_image_guid = ibdev->node_guid;
	return call_enter(card_of(ibdev), OP_query_device);
}

static int query_port(struct ib_device *ibdev, u32 number, struct ib_port_attr *attr)
{
	struct card *card = card_of(ibdev);
	struct port port;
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
	attr->gid_tbl_len = card->shape.ethernet ? 8 : 1;
	attr->pkey_tbl_len = card->shape.ethernet ? 1 : PKEYS;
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
};

int rdma_side_add(struct card *card)
{
	struct card_rdma *rdma;
	struct ib_device *ibdev;
	unsigned int port;
	int error;

	if (!card->shape.ports)
		return 0;
	rdma = ib_alloc_device(card_rdma, ibdev);
	if (!rdma)
		return -ENOMEM;
	rdma->card = card;
	ibdev = &rdma->ibdev;
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->node_guid = card->shape.guid;
	ibdev->phys_port_cnt = card->shape.ports;
	ibdev->num_comp_vectors = 1;
	ibdev->dev.parent = card->parent;
	ib_set_device_ops(ibdev, &ops);

	error = counters_attach(card, ibdev);
	/* As with IPoIB, only dev_port ties a netdev to an InfiniBand port. */
	for (port = 1; card->shape.ethernet && port <= min(card->shape.ports, card->shape.netdevs); port++)
		error = error ?: ib_device_set_netdev(ibdev, card->netdevs[port - 1], port);
	error = error ?: ib_register_device(ibdev, card->name, NULL);
	if (error)
		ib_dealloc_device(ibdev);
	else
		card->rdma = ibdev;
	return error;
}

void rdma_side_remove(struct card *card)
{
	if (card->rdma) {
		ib_unregister_device(card->rdma);
		ib_dealloc_device(card->rdma);
	}
	counters_free(card);
}

int rdma_side_raise(struct card *card, unsigned int port, unsigned int number)
{
	struct ib_event event = { .device = card->rdma, .element.port_num = port, .event = number };

	if (!card->rdma || !rdma_is_port_valid(card->rdma, port))
		return -ENODEV;
	ib_dispatch_event(&event);
	return 0;
}
