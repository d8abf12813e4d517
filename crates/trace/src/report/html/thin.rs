//! Chooses the frames of a long stream that its page holds.

use crate::recording::Frame;

/// The frames on each side of a bad hop that are kept, so that the dot can replay it: half a second.
const CONTEXT: usize = 45;
/// What one stretch keeps: its first frame, its least and greatest error, its slowest frame on each processor, its
/// longest step, and its frame with the most refreshes lost.
const KEPT_OF_STRETCH: usize = 7;

/// The refreshes that were lost at this frame, as a skip or as a missed frame.
fn lost(frame: &Frame) -> u32 {
    u32::from(frame.skipped) + u32::from(frame.missed == Some(true))
}

/// The indices of about `room` frames, in order.
///
/// Every hop is among them if the hops fit in the room, and so is every skip and missed frame. If they do not, each
/// stretch keeps its worst, so none that stands alone is lost.
pub fn kept(frames: &[Frame], room: usize) -> Vec<usize> {
    if frames.len() <= room {
        return (0..frames.len()).collect();
    }
    let mut kept = vec![frames.len() - 1];
    let length = frames.len().div_ceil((room / 2 / KEPT_OF_STRETCH).max(1));
    for start in (0..frames.len()).step_by(length) {
        let most = |of: fn(&Frame) -> Option<f64>| {
            let values =
                (start..frames.len().min(start + length)).filter_map(|index| Some((index, of(&frames[index])?)));
            values.max_by(|one, other| one.1.total_cmp(&other.1)).map(|(index, _)| index)
        };
        let chosen: [_; KEPT_OF_STRETCH] = [
            Some(start),
            most(|frame| frame.error),
            most(|frame| frame.error.map(|error| -error)),
            most(|frame| frame.cpu().map(f64::from)),
            most(|frame| frame.gpu.get().map(f64::from)),
            most(|frame| frame.step.get().map(f64::from)),
            most(|frame| Some(f64::from(lost(frame))).filter(|lost| *lost > 0.0)),
        ];
        kept.extend(chosen.into_iter().flatten());
    }
    let mut hops: Vec<_> = (0..frames.len()).filter(|index| frames[*index].is_hop()).collect();
    let losses: Vec<_> = (0..frames.len()).filter(|index| lost(&frames[*index]) > 0).collect();
    kept.extend([&hops, &losses].into_iter().filter(|marks| marks.len() <= room).flatten());
    let worst = (room / 4 / (2 * CONTEXT)).min(hops.len());
    if worst < hops.len() {
        hops.select_nth_unstable_by(worst, |a, b| frames[*b].error_size().total_cmp(&frames[*a].error_size()));
    }
    // The start is what the dot replays in a run with no hop.
    for centre in hops[..worst].iter().chain([&CONTEXT]) {
        kept.extend(centre.saturating_sub(CONTEXT)..frames.len().min(centre + CONTEXT + 1));
    }
    kept.sort_unstable();
    kept.dedup();
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frames(error: impl Fn(usize) -> f64) -> Vec<Frame> {
        (0..50_000).map(|index| Frame { error: Some(error(index)), ..Frame::default() }).collect()
    }

    #[test]
    fn a_small_hop_beside_a_large_one_is_kept() {
        let kept = kept(&frames(|index| if index % 100 == 7 { 1.01 + index as f64 } else { 0.9 }), 1_000);
        assert!(kept.len() < 2_000, "{}", kept.len());
        assert!((7..50_000).step_by(100).all(|hop| kept.contains(&hop)));
    }

    #[test]
    fn skips_and_missed_frames_are_kept() {
        let mut frames = frames(|_| 0.0);
        (frames[20_001].skipped, frames[20_002].skipped, frames[20_003].missed) = (1, 2, Some(true));
        let kept = kept(&frames, 1_000);
        assert!((20_001..=20_003).all(|index| kept.contains(&index)));
    }

    #[test]
    fn a_lone_hop_is_kept_when_there_are_too_many_for_all() {
        let kept = kept(
            &frames(|index| {
                if index < 30_000 {
                    9.0
                } else if index == 41_234 {
                    -1.1
                } else {
                    -0.9
                }
            }),
            1_000,
        );
        assert!(kept.len() < 2_000 && kept.contains(&41_234));
    }
}
