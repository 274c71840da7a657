// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * /proc/rdmatest. Reading gives a line "CARD OPERATION CALLS WAITING" for each operation of each card.
 * Each write is one command:
 *
 *   create CARD
 *   set CARD INDEX KEY\nBYTES
 *   plug CARD
 *   carrier CARD NETDEV 0|1
 *   event CARD PORT NUMBER
 *   hold CARD PORT GID_INDEX
 *   report CARD 0 REPORTER
 *   register CARD 0 0|1
 *   destroy CARD
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sizes.h>

#include "rdmatest.h"

static LIST_HEAD(cards);
static DEFINE_MUTEX(cards_lock);

static struct card *find(const char *name)
{
	struct card *card;

	list_for_each_entry(card, &cards, node)
		if (!strcmp(card->name, name))
			return card;
	return NULL;
}

static int create(const char *name)
{
	struct card *card;

	if (find(name))
		return -EEXIST;
	card = card_create(name);
	if (!card)
		return -ENOMEM;
	list_add(&card->node, &cards);
	return 0;
}

static int plug(struct card *card)
{
	struct shape *shape = &card->shape;
	int error;

	if (card->plugged)
		return -EBUSY;
	error = setting_copy(card, "shape", 0, shape, sizeof(*shape));
	if (error)
		return error;
	shape->address[NAME_SIZE - 1] = shape->driver[NAME_SIZE - 1] = 0;
	shape->physical_function[NAME_SIZE - 1] = 0;
	return card_plug(card, find(shape->physical_function));
}

/* Of the RDMA device alone, as in a recovery from a firmware crash. */
static int set_registered(struct card *card, bool on)
{
	if (!card->function || on == !!card->rdma)
		return -EINVAL;
	if (on)
		return rdma_side_add(card);
	rdma_side_remove(card);
	return 0;
}

static int destroy(struct card *card)
{
	list_del(&card->node);
	card_destroy(card);
	return 0;
}

static int obey(const char *line, const void *data, size_t size)
{
	char verb[NAME_SIZE], name[NAME_SIZE], word[NAME_SIZE] = "";
	unsigned int index = 0, number;
	struct card *card;

	if (sscanf(line, "%31s %31s %u %31s", verb, name, &index, word) < 2)
		return -EINVAL;
	if (!strcmp(verb, "create"))
		return create(name);
	card = find(name);
	if (!card)
		return -ENODEV;
	if (!strcmp(verb, "set"))
		return setting_store(card, word, index, data, size);
	if (!strcmp(verb, "plug"))
		return plug(card);
	if (!strcmp(verb, "destroy"))
		return destroy(card);
	if (!strcmp(verb, "report"))
		return health_report(card, word);
	if (kstrtouint(word, 10, &number))
		return -EINVAL;
	if (!strcmp(verb, "carrier"))
		return netdev_set_carrier(card, index, number);
	if (!strcmp(verb, "register"))
		return set_registered(card, number);
	if (!strcmp(verb, "hold"))
		return rdma_side_hold_gid(card, index, number);
	if (!strcmp(verb, "event"))
		return rdma_side_raise(card, index, number);
	return -EINVAL;
}

static ssize_t control_write(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	char *command, *data;
	int error = -EINVAL;

	if (size > SZ_16M)
		return -EFBIG;
	command = vmemdup_user(from, size);
	if (IS_ERR(command))
		return PTR_ERR(command);
	data = memchr(command, '\n', size);
	if (data) {
		*data++ = 0;
		mutex_lock(&cards_lock);
		error = obey(command, data, command + size - data);
		mutex_unlock(&cards_lock);
	}
	kvfree(command);
	return error ?: size;
}

static int control_show(struct seq_file *file, void *unused)
{
	struct card *card;

	mutex_lock(&cards_lock);
	list_for_each_entry(card, &cards, node)
		calls_show(file, card);
	mutex_unlock(&cards_lock);
	return 0;
}

static int control_open(struct inode *inode, struct file *file)
{
	return single_open(file, control_show, NULL);
}

static const struct proc_ops control_ops = {
	.proc_open = control_open,
	.proc_read = seq_read,
	.proc_write = control_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

static int __init rdmatest_init(void)
{
	return proc_create("rdmatest", 0600, NULL, &control_ops) ? 0 : -ENOMEM;
}

static void __exit rdmatest_exit(void)
{
	remove_proc_entry("rdmatest", NULL);
	while (!list_empty(&cards))
		destroy(list_first_entry(&cards, struct card, node));
}

module_init(rdmatest_init);
module_exit(rdmatest_exit);
MODULE_DESCRIPTION("Make-believe RDMA cards for rdmawatch's tests");
MODULE_LICENSE("Dual MIT/GPL");
