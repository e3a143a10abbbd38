//! Orders and `ringfence.toml`. A fault must point at a place that can be shown.

#![no_main]

use ringfence_config::Config;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let order =
        ringfence_config::parse_order("a.md".as_ref(), data).map(|order| order.title().len());
    for problem in [order.err(), Config::parse("a.toml", data).err()]
        .into_iter()
        .flatten()
    {
        let span = problem.span.clone().unwrap_or_default();
        assert!(problem.text.get(span).is_some(), "{problem:?}");
    }
});
