// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Counts the calls into a card, and delays or fails those that a test has asked for. */
#include "rdmatest.h"

#define AS_TEXT(name) #name,
static const char *const op_names[] = { FOR_EACH_OP(AS_TEXT) };

/* A setting that is named after the operation. */
struct fault {
	u32 error;
	u32 delay_ms;
};

static struct fault fault_of(struct card *card, enum op op)
{
	struct fault fault = {};

	setting_copy(card, op_names[op], 0, &fault, sizeof(fault));
	return fault;
}

int call_enter(struct card *card, enum op op)
{
	struct fault fault = fault_of(card, op);

	atomic_inc(&card->calls[op]);
	if (fault.delay_ms) {
		atomic_inc(&card->waiting[op]);
		/* No signal ends the wait for a firmware command either. */
		wait_event_timeout(card->settings_changed,
				   READ_ONCE(card->leaving) || !fault_of(card, op).delay_ms,
				   msecs_to_jiffies(fault.delay_ms));
		atomic_dec(&card->waiting[op]);
	}
	return -(int)fault.error;
}

void calls_show(struct seq_file *file, struct card *card)
{
	int op;

	for (op = 0; op < OP_COUNT; op++)
		seq_printf(file, "%s %s %d %d\n", card->name, op_names[op], atomic_read(&card->calls[op]),
			   atomic_read(&card->waiting[op]));
}
