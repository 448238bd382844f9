use crate::support::{run, session};
use dyepack::Status;
use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex};
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// Writes down every name and field that it is given.
#[derive(Clone, Default)]
struct Transcript(Arc<Mutex<String>>);

impl tracing::field::Visit for Transcript {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        if field.name() != "id" {
            write!(self.0.lock().unwrap(), " {field}={value:?}").unwrap();
        }
    }
}

impl Subscriber for Transcript {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }
    fn new_span(&self, span: &Attributes<'_>) -> Id {
        write!(self.0.lock().unwrap(), "\n{}", span.metadata().name()).unwrap();
        span.record(&mut self.clone());
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, values: &Record<'_>) {
        values.record(&mut self.clone());
    }
    fn event(&self, event: &Event<'_>) {
        event.record(&mut self.clone());
    }
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn spans_name_runs_and_calls_and_hold_no_values() {
    // With one subscriber alone, `tracing` lets whichever thread first meets a span switch it off for all.
    let _second = tracing::Dispatch::new(Transcript::default());
    let transcript = Transcript::default();
    tracing::subscriber::with_default(transcript.clone(), || {
        run(&mut session(), "print(pin())\nmail(page(), str(pin()))", Status::Denied);
    });
    let expected = r#"
run
call tool="pin" line=1 verdict="permitted"
call tool="page" line=2 verdict="permitted"
call tool="pin" line=2 verdict="permitted"
call tool="mail" line=2 verdict="refused" status=Denied calls=4"#;
    assert_eq!(*transcript.0.lock().unwrap(), expected);
}
