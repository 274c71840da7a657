// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Counters that grow by the kernel's clock, so that their shape does not depend on when a test gets to run. */
#include "rdmatest.h"

/*
 * The setting "pulse", in microseconds: the card is busy for the last `length` of every `period`. With `in_rounds`, a
 * run of PMA reads and the other reads after it all show the moment of the first.
 */
struct pulse {
	u32 period, length, in_rounds;
};

u64 pulse_busy_us(struct card *card, bool pma)
{
	struct setting *setting = setting_get(card, "pulse", 0);
	struct pulse pulse = {};
	u64 elapsed = 0;

	if (setting && setting->size == sizeof(pulse)) {
		memcpy(&pulse, setting->data, sizeof(pulse));
		elapsed = ktime_us_delta(ktime_get(), setting->made);
	}
	setting_put(setting);
	if (!pulse.period)
		return 0;
	if (pulse.in_rounds) {
		if (pma && !card->reading_pma)
			card->round_began = elapsed;
		card->reading_pma = pma;
		elapsed = card->round_began;
	}
	return elapsed / pulse.period * pulse.length +
	       max_t(s64, 0, elapsed % pulse.period + pulse.length - pulse.period);
}

u64 counter_value(struct card *card, const struct setting *counters, size_t place)
{
	const struct counter *counter = (const struct counter *)counters->data + place;

	return counter->value + (counter->growth ? counter->growth * pulse_busy_us(card, false) : 0);
}
