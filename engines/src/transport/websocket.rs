//! A [`Channel`] over a WebSocket.

use futures_util::{FutureExt, SinkExt, StreamExt, future::BoxFuture, stream::BoxStream};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    sync::mpsc,
};
use tokio_tungstenite::tungstenite::{
    self, Message, client::IntoClientRequest, handshake::client::Request, protocol::WebSocketConfig,
};

use super::{Channel, LARGEST_MESSAGE, oversized};
use crate::{Deadline, Error, Result};

/// The socket closes once `writing` and `incoming` are both gone.
pub struct WebSocket {
    pub channel: Channel,
    /// Sends the channel's commands for as long as it is polled.
    pub writing: BoxFuture<'static, ()>,
    pub incoming: Incoming,
}

pub struct Incoming(BoxStream<'static, tungstenite::Result<Message>>);

impl WebSocket {
    pub async fn connect(url: &str, deadline: Deadline) -> Result<Self> {
        let request = url.into_client_request().map_err(unreachable)?;
        let address = request.uri().authority().map(ToString::to_string).unwrap_or_default();
        let connecting = async {
            let stream = TcpStream::connect(address).await.map_err(unreachable)?;
            stream.set_nodelay(true).map(|()| stream).map_err(unreachable)
        };
        Self::over(deadline.run("the connection", connecting).await?, request, deadline).await
    }

    pub async fn over(
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
        request: Request,
        deadline: Deadline,
    ) -> Result<Self> {
        // A full-page screenshot comes as one frame.
        let limits = WebSocketConfig::default().max_frame_size(Some(LARGEST_MESSAGE));
        let limits = Some(limits.max_message_size(Some(LARGEST_MESSAGE)));
        let connecting =
            async { tokio_tungstenite::client_async_with_config(request, stream, limits).await.map_err(unreachable) };
        let (mut outgoing, incoming) = deadline.run("the connection", connecting).await?.0.split();
        let (queue, mut queued) = mpsc::unbounded_channel();
        let writing = async move {
            while let Some(command) = queued.recv().await
                && outgoing.send(command).await.is_ok()
            {}
        };
        let channel = Channel::new(move |command| _ = queue.send(Message::text(command)));
        Ok(Self { channel, writing: writing.boxed(), incoming: Incoming(incoming.boxed()) })
    }
}

impl Incoming {
    /// Hands over each message until the connection ends, and says why it did.
    pub async fn forward(mut self, mut receive: impl FnMut(&[u8])) -> String {
        loop {
            match self.0.next().await {
                Some(Ok(Message::Text(text))) => receive(text.as_bytes()),
                Some(Ok(_)) => {}
                Some(Err(tungstenite::Error::Capacity(_))) => return oversized(),
                Some(Err(_)) | None => return "it exited or closed its connection".into(),
            }
        }
    }
}

fn unreachable(error: impl std::error::Error) -> Error {
    Error::Io(format!("cannot connect to the browser: {error}"))
}
