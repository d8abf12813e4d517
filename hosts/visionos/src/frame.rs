//! The open frame, and the rules by which it has to be ended.
//!
//! The compositor has three slots, and aborts the app when a query lands on a frame that was never ended. Only the
//! submission's end frees one, or a query for its timing or its drawables that comes back empty. A pause frees nothing.

use steadyframe_core::{HostError, Permit};

use crate::{Drawable, Layer, Timing};

pub struct OpenFrame {
    pub timing: Timing,
    drawables: Option<Drawables>,
    is_submitting: bool,
}

/// The answer to the one query that a frame may make.
struct Drawables {
    count: usize,
    /// The one that the wearer sees, and its index.
    built_in: Option<(usize, Drawable)>,
}

impl OpenFrame {
    /// Starts the update of the frame that was just queried. `None` if that was cancelled.
    pub fn start(layer: &mut impl Layer) -> Option<Self> {
        let timing = layer.predict_timing()?;
        layer.start_update();
        Some(Self { timing, drawables: None, is_submitting: false })
    }

    /// Ends the update, and gives the drawable that the wearer sees.
    pub fn built_in(&mut self, layer: &mut impl Layer) -> Option<&(usize, Drawable)> {
        self.drawables(layer).built_in.as_ref()
    }

    /// Starts the submission, unless the frame is cancelled.
    ///
    /// The compositor predicts from the submission's length, so the wait for the latch must not lie inside it.
    pub fn start_submission(&mut self, layer: &mut impl Layer) {
        if self.drawables(layer).count > 0 && !std::mem::replace(&mut self.is_submitting, true) {
            layer.start_submission();
        }
    }

    /// Presents every drawable and frees the slot, whatever the layer's state is by now. `false` if it was cancelled.
    ///
    /// `pixels` is the share that was drawn, if there is a picture. After an error the slot is lost, as a frame with an unpresented drawable cannot be ended.
    pub fn end<L: Layer>(
        &mut self,
        layer: &mut L,
        pixels: Option<f32>,
        anchor: Option<&L::Anchor>,
        permit: &Permit,
    ) -> Result<bool, HostError> {
        self.start_submission(layer);
        let Drawables { count, built_in } = self.drawables(layer);
        if *count == 0 {
            return Ok(false);
        }
        let seen = built_in.as_ref().map(|(index, _)| *index);
        for index in 0..*count {
            layer.present(index, pixels.filter(|_| seen == Some(index)), anchor, permit)?;
        }
        layer.end_submission();
        Ok(true)
    }

    fn drawables(&mut self, layer: &mut impl Layer) -> &Drawables {
        self.drawables.get_or_insert_with(|| {
            layer.end_update();
            let count = layer.query_drawables();
            let built_in = (0..count).map(|index| (index, layer.drawable(index))).find(|(_, found)| found.is_built_in);
            Drawables { count, built_in }
        })
    }
}
