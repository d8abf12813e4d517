//! Encoded images to textures. Every header is read and counted before any pixel is decoded.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use image::ImageFormat;

use super::error::{ImportError, Result, decoded, invalid, within_limit};
use super::json::item;
use super::source::Source;
use super::{Progress, uri};
use crate::limits::MAX_TEXTURE_SIDE;
use crate::picture::{self, KTX2_MAGIC, reader};
use crate::{Asset, ColorSpace, Texture};

/// One of the file's textures or images, and the colour space that a material reads it in.
pub(super) type Use = (usize, ColorSpace);
/// By the file's texture. One whose image cannot be used is absent.
pub(super) type Textures = BTreeMap<Use, Asset<Texture>>;

/// The bytes of a pixel with its mips: four, and a third more, rounded up.
pub(super) const PIXEL_BYTES: usize = 6;

/// The most threads that decode beside the loads' own, in the whole process. Each holds a whole image, so more raise
/// the peak of memory for little gain.
const MAX_HELPERS: usize = 7;
static HELPERS: AtomicUsize = AtomicUsize::new(0);

/// The right to run one more decoding thread.
struct HelperSlot<'a>(&'a AtomicUsize);

impl<'a> HelperSlot<'a> {
    fn take(taken: &'a AtomicUsize, most: usize) -> Option<Self> {
        // One that is refused gives its count back as it is dropped.
        let (before, slot) = (taken.fetch_add(1, Relaxed), Self(taken));
        (before < most).then_some(slot)
    }
}

impl Drop for HelperSlot<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// An image whose size is known and allowed.
struct Encoded<'a> {
    what: String,
    usage: Use,
    bytes: Cow<'a, [u8]>,
    /// `None` is KTX2.
    format: Option<ImageFormat>,
    size: (u32, u32),
}

/// The images of the textures in use, with their headers read.
pub(super) struct Images<'a> {
    /// `None` where the image cannot be used.
    encoded: BTreeMap<Use, Option<Encoded<'a>>>,
    /// The image that was chosen for each texture.
    chosen: BTreeMap<Use, usize>,
}

impl<'a> Images<'a> {
    pub(super) fn read(source: &'a Source<'_>, textures: BTreeSet<Use>) -> Result<Self> {
        let mut images = Self { encoded: BTreeMap::new(), chosen: BTreeMap::new() };
        for (index, space) in textures {
            let Some(texture) = source.optional("a map", item(&source.document.textures, "texture", index))? else {
                continue;
            };
            // KTX2 comes first, since it stays compressed. Of the others, a plain image has lost the least.
            let basis = texture.extensions.basisu.source.filter(|_| cfg!(feature = "ktx2"));
            let candidates = [basis, texture.source, texture.extensions.webp.source];
            if candidates == [None; 3] {
                source.warn(&format!("texture {index} has no image in a supported format, and is left out"));
            }
            for image in candidates.into_iter().flatten() {
                if images.is_usable(source, (image, space))? {
                    images.chosen.insert((index, space), image);
                    break;
                }
            }
        }
        Ok(images)
    }

    fn is_usable(&mut self, source: &'a Source<'_>, image: Use) -> Result<bool> {
        if let Some(known) = self.encoded.get(&image) {
            return Ok(known.is_some());
        }
        let encoded = source.optional("a map", Encoded::read(source, image))?;
        Ok(self.encoded.entry(image).or_insert(encoded).is_some())
    }

    pub(super) fn pixel_count(&self) -> u64 {
        self.encoded.values().flatten().map(Encoded::pixel_count).sum()
    }

    pub(super) fn decode(self, source: &Source<'_>) -> Result<Textures> {
        let mut decoded = BTreeMap::new();
        for (image, outcome) in decode_all(self.encoded.into_values().flatten().collect(), source.progress) {
            decoded.extend(source.optional("a map", outcome)?.map(|texture| (image, texture)));
        }
        let texture = |(texture, image): (Use, usize)| Some((texture, decoded.get(&(image, texture.1))?.clone()));
        Ok(self.chosen.into_iter().filter_map(texture).collect())
    }
}

/// Decodes on this thread and on the helpers that other loads leave free. One core is left to a frame loop.
fn decode_all(images: Vec<Encoded<'_>>, progress: &Progress) -> Vec<(Use, Result<Asset<Texture>>)> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let most = cores.saturating_sub(2).min(MAX_HELPERS);
    let slots = (1..images.len()).map_while(|_| HelperSlot::take(&HELPERS, most));
    let queue = Mutex::new(images);
    let work = || -> Vec<_> {
        std::iter::from_fn(|| queue.lock().ok()?.pop()).map(|image| (image.usage, image.decode(progress))).collect()
    };
    std::thread::scope(|scope| {
        // Where a thread cannot start, the others do its share.
        let start = |slot| {
            std::thread::Builder::new().name("decode".into()).spawn_scoped(scope, move || {
                let _slot = slot;
                progress.set_up_thread();
                work()
            })
        };
        let others: Vec<_> = slots.flat_map(start).collect();
        let mut outcomes = work();
        for other in others {
            outcomes.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        outcomes
    })
}

impl<'a> Encoded<'a> {
    fn read(source: &'a Source<'_>, usage: Use) -> Result<Self> {
        source.progress.check()?;
        let image = item(&source.document.images, "image", usage.0)?;
        let what = uri::describe("image", usage.0, image.uri.as_deref());
        let bytes = match (&image.uri, image.buffer_view) {
            (_, Some(view)) => Cow::Borrowed(source.view(view)?),
            (Some(uri), None) => Cow::Owned(uri::read(&what, uri, source.file, u64::MAX)?),
            (None, None) => return Err(invalid(what, "it has neither a URI nor a buffer view")),
        };
        source.spend(&what, bytes.len(), 1)?;
        let (format, size) = if bytes.starts_with(KTX2_MAGIC) {
            (None, picture::ktx2_size(&bytes).map_err(|detail| unusable(&what, detail))?.into())
        } else {
            let format = picture::texture_format(&bytes).map_err(|detail| unusable(&what, detail))?;
            let header = || reader(&bytes, format).into_dimensions().map_err(|error| damaged(&what, format, error));
            (Some(format), decoded(&what, header)?)
        };
        let longer_side = size.0.max(size.1).into();
        within_limit(format_args!("the longer side in pixels of {what}"), longer_side, MAX_TEXTURE_SIDE.into())?;
        source.spend(&what, size.0 as usize * size.1 as usize, PIXEL_BYTES)?;
        Ok(Self { what, usage, bytes, format, size })
    }

    fn pixel_count(&self) -> u64 {
        u64::from(self.size.0) * u64::from(self.size.1)
    }

    fn decode(self, progress: &Progress) -> Result<Asset<Texture>> {
        progress.check()?;
        let what = &self.what;
        let texture = match self.format {
            Some(format) => {
                let decode = || reader(&self.bytes, format).decode().map_err(|error| damaged(what, format, error));
                let pixels = decoded(what, decode)?.into_rgba8().into_raw();
                progress.check()?;
                Texture::new(self.size.0, self.size.1, pixels, self.usage.1).map_err(|error| invalid(what, error))?
            }
            None => Texture::from_ktx2(&self.bytes, self.usage.1).map_err(|detail| unusable(what, detail))?,
        };
        progress.advance(self.pixel_count())?;
        Ok(texture.into())
    }
}

fn unusable(what: &str, detail: impl ToString) -> ImportError {
    ImportError::Picture { what: what.into(), detail: detail.to_string() }
}

fn damaged(what: &str, format: ImageFormat, error: image::ImageError) -> ImportError {
    unusable(what, format!("its {} data is damaged ({error})", format!("{format:?}").to_uppercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loads_share_the_helpers_and_give_them_back() {
        let taken = AtomicUsize::new(0);
        let load = |wanted| (0..wanted).map_while(|_| HelperSlot::take(&taken, 7)).collect::<Vec<_>>();
        let loads = [5, 5, 5].map(load);
        assert_eq!(loads.each_ref().map(Vec::len), [5, 2, 0]);
        drop(loads);
        assert_eq!(load(9).len(), 7);
    }
}
