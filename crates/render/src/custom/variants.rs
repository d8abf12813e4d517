//! A user's shader, and its pipelines for the attachments that are in use or about to be.

use std::panic::Location;
use std::sync::Arc;

use steadyframe_gpu::Gpu;

use super::{Link, PassContext};
use crate::background::Pending;
use crate::pipelines::{Compiler, Source};
use crate::variant::Attachments;

#[derive(Debug)]
pub struct Variants<P> {
    pub path: Arc<str>,
    text: Arc<str>,
    gpu: Option<Gpu>,
    ordered: Vec<(Attachments, Pending<P>)>,
    /// For this frame.
    pub current: Option<P>,
    pub error: Option<String>,
    pub is_awaited: bool,
}

impl<P: Clone + Send + Sync + 'static> Variants<P> {
    #[track_caller]
    pub fn new(text: String) -> Self {
        let path = format!("(the WGSL given at {})", Location::caller()).into();
        Self { path, text: text.into(), gpu: None, ordered: Vec::new(), current: None, error: None, is_awaited: false }
    }

    /// `fit` keeps what the pipeline depends on of the scene's attachments.
    pub fn prepare(
        &mut self,
        context: &PassContext<'_>,
        fit: impl Fn(Attachments) -> Attachments + Copy,
        make: impl Fn(&mut Compiler, Source<'_>, Attachments) -> Result<P, String> + Clone + Send + 'static,
    ) {
        let Link { background, may_wait, ref answers, .. } = *context.link;
        if self.gpu.replace(context.gpu.clone()).as_ref() != Some(context.gpu) {
            self.ordered.clear();
        }
        let (current, upcoming) = (fit(context.link.attachments), context.link.upcoming.map(fit));
        self.ordered.retain(|&(attachments, _)| attachments == current || Some(attachments) == upcoming);
        let mut order = |attachments| {
            if let Some((_, known)) = self.ordered.iter().find(|(known, _)| *known == attachments) {
                return known.clone();
            }
            let (path, text, make) = (self.path.clone(), self.text.clone(), make.clone());
            let pending =
                background.order(move |compiler| make(compiler, Source { path: &path, text: &text }, attachments));
            self.ordered.push((attachments, pending.clone()));
            pending
        };
        let pipeline = order(current);
        if upcoming.is_some_and(|upcoming| !order(upcoming).is_done()) {
            answers.lacks_upcoming.set(true);
        }
        if may_wait && !pipeline.is_done() {
            answers.has_waited.set(true);
            pipeline.wait();
        }
        self.current = pipeline.get().and_then(|made| made.as_ref().ok()).cloned();
        if let Some(error) =
            pipeline.get().map(|made| made.as_ref().err()).filter(|&error| error != self.error.as_ref())
        {
            self.error = error.inspect(|error| tracing::error!("an added pass is left out: {error}")).cloned();
        }
        if self.current.is_none() {
            answers.lacks_pipeline.set(true);
            if self.is_awaited && self.error.is_none() {
                answers.awaited.borrow_mut().push(Box::new(move || _ = pipeline.wait()));
            }
        }
    }
}
