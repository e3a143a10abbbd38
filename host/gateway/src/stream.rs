//! Carries a reply from the thread that makes a call to the connection of the agent that asked.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::Response;
use hyper::body::{Body, Bytes, Frame};
use hyper::header::CONTENT_TYPE;
use hyper::http::response::Builder;
use ringfence_trace::OkOrTrace;
use tokio::sync::{mpsc, oneshot};

use crate::exchange::Listener;

/// The two ends. The channel has no bound because the reply has one.
pub(crate) fn channel() -> (Agent, impl Future<Output = Response<Stream>>) {
    let (head, head_receiver) = oneshot::channel();
    let (body, body_receiver) = mpsc::unbounded_channel();
    let agent = Agent {
        head: Some(head),
        body: Some(body),
        held_head: None,
        held: String::new(),
    };
    let response = async {
        let head = head_receiver.await.ok_or_trace();
        let head = head.and_then(|head| head.body(()).ok_or_trace());
        let head = head.unwrap_or_else(|| Builder::new().status(502).body(()).expect("valid"));
        head.map(|()| Stream(body_receiver))
    };
    (agent, response)
}

/// The end that is written to. An agent that has hung up is no error: its call is read to the end
/// all the same, since that is where the usage is.
pub(crate) struct Agent {
    head: Option<oneshot::Sender<Builder>>,
    body: Option<mpsc::UnboundedSender<io::Result<Bytes>>>,
    held_head: Option<Builder>,
    held: String,
}

impl Agent {
    /// Whether a server's reply has begun, held or not.
    pub(crate) fn has_reply(&self) -> bool {
        self.held_head.is_some() || self.has_heard()
    }

    /// Breaks the connection, so that the agent does not take half a reply for a whole one.
    pub(crate) fn cut(&mut self) {
        self.send(Err(io::ErrorKind::ConnectionAborted.into()));
    }

    fn send(&self, part: io::Result<Bytes>) {
        if let Some(body) = &self.body {
            body.send(part).ok_or_trace();
        }
    }
}

impl Listener for Agent {
    fn forget(&mut self) {
        (self.held_head, self.held) = (None, String::new());
    }

    fn open(&mut self, status: u16, content_type: &str) {
        // Whatever is worth retrying has been retried by the time that an agent sees an error.
        let head = Builder::new().header("x-should-retry", "false");
        self.held_head = Some(head.status(status).header(CONTENT_TYPE, content_type));
    }

    fn hold(&mut self, text: &str) {
        self.held += text;
    }

    fn release(&mut self) {
        let held = std::mem::take(&mut self.held);
        self.send(Ok(held.into()));
        if let Some((sender, head)) = self.head.take().zip(self.held_head.take()) {
            let _ = sender.send(head);
        }
    }

    fn close(&mut self) {
        self.release();
        self.body = None;
    }

    fn has_heard(&self) -> bool {
        self.head.is_none()
    }

    fn has_left(&self) -> bool {
        self.head.as_ref().is_some_and(oneshot::Sender::is_closed)
    }
}

/// The end that the server reads.
pub(crate) struct Stream(mpsc::UnboundedReceiver<io::Result<Bytes>>);

impl Body for Stream {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.0.poll_recv(context).map_ok(Frame::data)
    }
}
