//! What tokens cost, and how many of them a budget still buys. All sums are whole numbers.

use std::collections::BTreeMap;

use ringfence_config::Price;
use ringfence_runtime::chat::Usage;
use ringfence_runtime::provider::Bound;
use serde::Deserialize;

use crate::{Amount, Left};

/// With less output than this a call is not worth making, and some APIs refuse it.
pub(crate) const SMALLEST_CAP: u32 = 16;

/// What a cache write costs where the price does not say, as a multiple of fresh input.
/// The makers that charge extra for one charge this.
const CACHE_WRITE_FACTOR: f64 = 1.25;

/// US dollars in billionths, which is how the gateway counts money.
pub fn nano_usd(usd: f64) -> u64 {
    (usd * 1e9).round() as u64
}

/// A model's prices.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pricing {
    pub(crate) price: Price,
    /// From this many tokens of input on, the whole call costs this instead.
    long: Option<(u64, Price)>,
}

impl Pricing {
    pub(crate) const FREE: Self = Self::flat(Price {
        input: 0.0,
        output: 0.0,
        cache_read: None,
        cache_write: None,
    });

    pub(crate) const fn flat(price: Price) -> Self {
        Self { price, long: None }
    }

    /// The list price of a well-known model, also under a dated name or its maker's prefix.
    pub(crate) fn listed(name: &str) -> Option<Self> {
        let table: BTreeMap<String, Self> =
            toml::from_str(include_str!("prices.toml")).expect("a test reads the table");
        let prefixes = ["anthropic/", "google/", "openai/", "models/"];
        let bare = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
        let name = bare.unwrap_or(name).replace('.', "-");
        let matching = table.into_iter().filter(|(listed, _)| {
            name.strip_prefix(&listed.replace('.', "-"))
                .is_some_and(|rest| rest.is_empty() || is_date(rest))
        });
        // A dated name that has its own entry sorts after the plain one.
        matching.map(|(_, pricing)| pricing).next_back()
    }

    pub(crate) fn price_at(&self, input_tokens: u64) -> Price {
        let long = self.long.filter(|(from, _)| input_tokens > *from);
        long.map_or(self.price, |(_, price)| price)
    }

    /// What reported usage costs.
    pub(crate) fn charge(&self, usage: &Usage, fees: u64) -> Amount {
        let counts = [usage.input, usage.cache_read, usage.cache_write];
        let input_tokens = counts.into_iter().fold(0, u64::saturating_add);
        let rates = Rates::of(self.price_at(input_tokens));
        let items = counts.into_iter().zip(rates.input);
        Amount {
            nano_usd: cost(items.chain([(usage.output, rates.output)])).saturating_add(fees),
            input_tokens,
            output_tokens: usage.output,
        }
    }

    /// The most that a request can cost under this cap.
    fn worst_case(&self, bound: &Bound, cap: u32) -> Amount {
        let rates = Rates::of(self.price_at(bound.input));
        let dearest_input = rates.input.into_iter().fold(0, u64::max);
        let output_tokens = u64::from(cap) * u64::from(bound.outputs.max(1));
        let items = [(bound.input, dearest_input), (output_tokens, rates.output)];
        Amount {
            nano_usd: cost(items).saturating_add(bound.fees),
            input_tokens: bound.input,
            output_tokens,
        }
    }

    /// The highest cap up to `wanted` whose worst case fits in what is left, and that worst case.
    pub(crate) fn fit(&self, bound: &Bound, wanted: u32, left: Left) -> Option<(u32, Amount)> {
        let fits = |cap| {
            let worst = self.worst_case(bound, cap);
            let tokens = worst.input_tokens.saturating_add(worst.output_tokens);
            worst.nano_usd <= left.nano_usd && left.tokens.is_none_or(|left| tokens <= left)
        };
        let (mut low, mut high) = (SMALLEST_CAP.min(wanted), wanted);
        while low < high {
            let middle = high - (high - low) / 2;
            if fits(middle) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        fits(low).then(|| (low, self.worst_case(bound, low)))
    }
}

/// `-20250929` or `-2025-09-29`.
fn is_date(suffix: &str) -> bool {
    let digits = suffix.replace('-', "");
    suffix.starts_with("-20") && digits.len() == 8 && digits.parse::<u32>().is_ok()
}

/// Trillionths of a dollar per token.
struct Rates {
    /// Fresh, read from the cache, written to it.
    input: [u64; 3],
    output: u64,
}

impl Rates {
    fn of(price: Price) -> Self {
        // Rounds up, but not for the hair by which a binary fraction overshoots its decimal.
        let rate = |usd_per_million: f64| (usd_per_million * 1e6 - 1e-6).ceil() as u64;
        let read = price.cache_read.unwrap_or(price.input);
        let write = price.cache_write;
        let write = write.unwrap_or(price.input * CACHE_WRITE_FACTOR);
        Self {
            input: [price.input, read, write].map(rate),
            output: rate(price.output),
        }
    }
}

/// The sum of tokens times rates, rounded up to billionths.
fn cost(items: impl IntoIterator<Item = (u64, u64)>) -> u64 {
    let items = items.into_iter();
    let products = items.map(|(tokens, rate)| u128::from(tokens) * u128::from(rate));
    let sum = products.fold(0, u128::saturating_add);
    sum.div_ceil(1000).try_into().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(input: u64, cache_read: u64, cache_write: u64, output: u64) -> Usage {
        Usage {
            input,
            cache_read,
            cache_write,
            output,
        }
    }

    #[test]
    fn each_kind_of_token_has_its_price_and_long_calls_theirs() {
        let pricing = Pricing::listed("claude-sonnet-4-5").unwrap();
        let cost = |usage| pricing.charge(&usage, 0).nano_usd;
        assert_eq!(
            cost(usage(1, 10, 100, 1000)),
            3000 + 3000 + 375_000 + 15_000_000
        );
        assert_eq!(cost(usage(200_000, 0, 0, 0)), nano_usd(0.6));
        assert_eq!(cost(usage(200_000, 1, 0, 0)), nano_usd(1.2) + 600);
        assert_eq!(cost(usage(u64::MAX, u64::MAX, 0, u64::MAX)), u64::MAX);
    }

    #[test]
    fn a_name_is_listed_with_a_date_or_a_maker_but_not_with_other_words() {
        let input = |name| Pricing::listed(name).map(|pricing| pricing.price.input);
        assert_eq!(input("claude-haiku-4-5-20251001"), Some(1.0));
        assert_eq!(input("anthropic/claude-haiku-4.5"), Some(1.0));
        assert_eq!(input("gpt-4o-2024-08-06"), Some(2.5));
        assert_eq!(input("gpt-4o-2024-05-13"), Some(5.0));
        assert_eq!(input("gpt-4o-audio"), None);
    }

    #[test]
    fn a_cap_is_the_highest_that_fits_and_covers_any_usage_within_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut price = || f64::from(random.u32(..20_000_000)) / 1e7;
            let pricing = Pricing::flat(Price {
                input: price(),
                output: price(),
                cache_read: Some(price()),
                cache_write: Some(price()),
            });
            let (input, outputs, fees) = (random.u64(..9000), random.u32(1..3), random.u64(..99));
            let bound = Bound {
                input,
                outputs,
                fees,
            };
            let left = Left {
                nano_usd: random.u64(..30_000_000),
                tokens: random.bool().then(|| random.u64(..20_000)),
            };
            let within = |charge: Amount| {
                let tokens = charge.input_tokens + charge.output_tokens;
                charge.nano_usd <= left.nano_usd && tokens <= left.tokens.unwrap_or(u64::MAX)
            };
            let Some((cap, worst)) = pricing.fit(&bound, 4096, left) else {
                assert!(!within(pricing.worst_case(&bound, SMALLEST_CAP)));
                continue;
            };
            assert!(within(worst));
            assert!(cap == 4096 || !within(pricing.worst_case(&bound, cap + 1)));
            let (read, output) = (random.u64(..=input), u64::from(cap * outputs));
            let written = random.u64(..=input - read);
            let used = usage(input - read - written, read, written, output);
            assert!(pricing.charge(&used, fees).nano_usd <= worst.nano_usd);
        }
    }
}
