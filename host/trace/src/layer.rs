//! Turns spans and events into masked lines, and sends each to where it is wanted.

use std::cell::Cell;
use std::fmt::Debug;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Once, OnceLock};
use std::time::{Instant, SystemTime};

use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id};
use tracing::{Event, Level, Metadata, Span, Subscriber};
use tracing_subscriber::Registry;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use crate::log_file;
use crate::secrets::{masked, start_scanner};

/// The most bytes of one event that are shown.
const MAX_EVENT_BYTES: usize = 16 << 10;

static ON_STANDARD_ERROR: OnceLock<LevelFilter> = OnceLock::new();

/// Writes the trace of this level and above to standard error. Call it before any run has a span.
pub fn to_standard_error(level: LevelFilter) {
    ON_STANDARD_ERROR.get_or_init(|| level);
    install();
}

/// The span of a run. All that is traced within it is also appended to the file `log`.
pub fn run_span(id: &str, log: PathBuf) -> Span {
    install();
    let span = tracing::info_span!(parent: None, "run", id);
    span.with_subscriber(|(id, dispatch)| {
        let span = dispatch.downcast_ref::<Registry>()?.span(id)?;
        span.extensions_mut().get_mut::<Open>()?.log = Some(log);
        Some(())
    });
    let (version, process) = (env!("CARGO_PKG_VERSION"), std::process::id());
    tracing::info!(parent: &span, version, process, "taken up");
    span
}

fn install() {
    static INSTALLED: Once = Once::new();
    INSTALLED.call_once(|| {
        // A program that has its own subscriber keeps it.
        if tracing::subscriber::set_global_default(Registry::default().with(Lines)).is_ok() {
            start_scanner();
        }
    });
}

/// Drops what masking and writing would trace of themselves.
pub(crate) fn unless_writing(write: impl FnOnce()) {
    thread_local!(static IS_WRITING: Cell<bool> = const { Cell::new(false) });
    if !IS_WRITING.replace(true) {
        write();
        IS_WRITING.set(false);
    }
}

struct Lines;

/// What is kept with a span.
struct Open {
    /// Its name and fields, after those of the spans around it.
    context: String,
    log: Option<PathBuf>,
    since: Instant,
}

fn on_standard_error() -> LevelFilter {
    ON_STANDARD_ERROR.get().copied().unwrap_or(LevelFilter::OFF)
}

fn in_log_files() -> LevelFilter {
    on_standard_error().max(LevelFilter::DEBUG)
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Lines {
    /// Other crates trace headers and bodies, which may hold keys in any encoding.
    fn enabled(&self, about: &Metadata, _: Context<S>) -> bool {
        about.target().starts_with("ringfence") && *about.level() <= in_log_files()
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(in_log_files())
    }

    fn on_new_span(&self, attributes: &Attributes, id: &Id, spans: Context<S>) {
        let Some(span) = spans.span(id) else { return };
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        let (around, log) = place_of(span.parent());
        let context = format!("{around}{}{{{}}}: ", span.name(), fields.0.join(" "));
        write(span.metadata(), &context, log.as_deref(), || "began".into());
        span.extensions_mut().insert(Open {
            context,
            log,
            since: Instant::now(),
        });
    }

    fn on_event(&self, event: &Event, spans: Context<S>) {
        let (context, log) = place_of(spans.event_span(event));
        write(event.metadata(), &context, log.as_deref(), || {
            let mut fields = Fields::default();
            event.record(&mut fields);
            fields.0.join(" ")
        });
    }

    fn on_close(&self, id: Id, spans: Context<S>) {
        let Some(span) = spans.span(&id) else { return };
        let Some(open) = span.extensions_mut().remove::<Open>() else {
            return;
        };
        let took = || format!("ended after {:.1?}", open.since.elapsed());
        write(span.metadata(), &open.context, open.log.as_deref(), took);
    }
}

/// The context and the log file of what happens within a span.
fn place_of<'a>(span: Option<SpanRef<'a, impl LookupSpan<'a>>>) -> (String, Option<PathBuf>) {
    let place = span.and_then(|span| {
        let extensions = span.extensions();
        let open = extensions.get::<Open>()?;
        Some((open.context.clone(), open.log.clone()))
    });
    place.unwrap_or_default()
}

fn write(about: &Metadata, context: &str, log: Option<&Path>, message: impl FnOnce() -> String) {
    let is_shown = *about.level() <= on_standard_error();
    if !is_shown && log.is_none() {
        return;
    }
    unless_writing(|| {
        let text = lines(*about.level(), &format!("{context}{}", message()));
        // A trace that cannot be written has nowhere to say so, and must not stop the work.
        if is_shown {
            _ = io::stderr().write_all(text.as_bytes());
        }
        if let Some(log) = log {
            _ = log_file::append(log, &text);
        }
    });
}

/// A text is masked before it is cut or split, as a part of a secret may not look like one.
fn lines(level: Level, text: &str) -> String {
    let mut text = masked(text);
    if text.len() > MAX_EVENT_BYTES {
        text.replace_range(text.floor_char_boundary(MAX_EVENT_BYTES).., " …");
    }
    let time = humantime::format_rfc3339_millis(SystemTime::now());
    let margins = [""].into_iter().chain(std::iter::repeat("| "));
    let each = margins.zip(text.lines());
    String::from_iter(each.map(|(margin, line)| format!("{time} {level:5} {margin}{line}\n")))
}

/// Each field as `name=value`, and a message as it is.
#[derive(Default)]
struct Fields(Vec<String>);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.0.push(match field.name() {
            "message" => format!("{value:?}"),
            name => format!("{name}={value:?}"),
        });
    }
}
