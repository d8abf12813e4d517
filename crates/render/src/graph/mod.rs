//! A frame graph. Passes name what they read and write, and the rest follows from that: which passes run, which
//! textures exist and with which usages, what is loaded, stored and resolved, and what never leaves the tile.

mod encode;
mod resources;
mod transient;

use wgpu::TextureUsages;

pub use self::encode::{AttachmentUse, Bound, Work};
pub use self::resources::{Allocation, Need, Spec, TextureSpec};
use crate::pipelines::Key;

/// A texture or buffer of one [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource(usize);

/// What an attachment holds when its pass begins.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// For depth, the red channel is the value.
    Cleared(wgpu::Color),
    /// What earlier passes drew.
    Kept,
    /// Anything, because the pass draws every pixel that counts.
    Overwritten,
}

impl Start {
    /// No colour, no motion, and the far plane.
    pub const EMPTY: Self = Self::Cleared(wgpu::Color::TRANSPARENT);
}

/// A texture that a pass draws into.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    texture: Resource,
    resolve: Option<Resource>,
    start: Start,
    is_stored: bool,
}

impl Slot {
    pub fn new(texture: Resource, start: Start) -> Self {
        Self { texture, resolve: None, start, is_stored: true }
    }

    /// Draws into `samples` where there are any, and then resolves them into `texture` if a later pass needs that.
    pub fn resolved(samples: Option<Resource>, texture: Resource, start: Start) -> Self {
        Self { resolve: samples.map(|_| texture), ..Self::new(samples.unwrap_or(texture), start) }
    }
}

/// A pass, as the graph sees it.
#[derive(Default)]
pub struct Node {
    /// The name that it is timed under.
    pub name: &'static str,
    /// The textures that it samples, and the buffers that it reads.
    pub reads: Vec<Resource>,
    /// What it writes other than through its attachments.
    pub writes: Vec<Resource>,
    pub colors: Vec<Slot>,
    pub depth: Option<Slot>,
    /// Whether one render pass draws both layers. Otherwise there is one for each.
    pub multiview: bool,
    /// Whether it draws through views that are not sRGB.
    pub is_encoded: bool,
    /// All that it may use, other than the meshes' own.
    pub pipelines: Vec<Key>,
}

impl Node {
    fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.colors.iter().chain(&self.depth)
    }
}

#[derive(Clone, Copy)]
enum Origin {
    /// The graph allocates it.
    Own(Spec),
    /// The host's texture.
    Imported(TextureSpec),
    /// It lives elsewhere, and only ties its writer to its readers.
    External,
}

/// The passes of one frame, in order. `W` is how one is encoded.
pub struct Graph<W = Work> {
    origins: Vec<Origin>,
    outputs: Vec<Resource>,
    nodes: Vec<(Node, W)>,
    is_tiled: bool,
}

impl<W> Graph<W> {
    pub fn new(is_tiled: bool) -> Self {
        Self { origins: Vec::new(), outputs: Vec::new(), nodes: Vec::new(), is_tiled }
    }

    /// It is allocated only if a pass that runs uses it.
    pub fn texture(&mut self, spec: TextureSpec) -> Resource {
        self.resource(Origin::Own(Spec::Texture(spec)))
    }

    /// A storage buffer.
    pub fn buffer(&mut self, name: &'static str, bytes: u64) -> Resource {
        self.resource(Origin::Own(Spec::Buffer { name, bytes }))
    }

    /// One of the host's textures, which has to end up holding the frame.
    pub fn import(&mut self, spec: TextureSpec) -> Resource {
        let resource = self.resource(Origin::Imported(spec));
        self.keep(resource)
    }

    /// Stands for something that the graph does not hold, such as the draw lists.
    pub fn external(&mut self) -> Resource {
        self.resource(Origin::External)
    }

    /// Says that something outside this frame reads it.
    pub fn keep(&mut self, resource: Resource) -> Resource {
        self.outputs.push(resource);
        resource
    }

    pub fn add(&mut self, node: Node, work: W) {
        self.nodes.push((node, work));
    }

    /// Drops the passes whose results nothing reads, and the stores and resolves that nothing reads, in one backward
    /// sweep.
    pub fn prune(&mut self) {
        let mut is_needed = vec![false; self.origins.len()];
        self.outputs.iter().for_each(|output| is_needed[output.0] = true);
        self.nodes.reverse();
        self.nodes.retain_mut(|(node, _)| {
            let attached = node.slots().flat_map(|slot| [Some(slot.texture), slot.resolve]).flatten();
            if !attached.chain(node.writes.iter().copied()).any(|resource| is_needed[resource.0]) {
                return false;
            }
            for slot in node.colors.iter_mut().chain(&mut node.depth) {
                slot.resolve = slot.resolve.filter(|resolved| std::mem::take(&mut is_needed[resolved.0]));
                let is_read = std::mem::replace(&mut is_needed[slot.texture.0], slot.start == Start::Kept);
                // Other GPUs gain nothing from a discard, after which wgpu clears the texture before its next load.
                slot.is_stored = is_read || !self.is_tiled;
                // A tiled GPU clears for free and pays to load. On others it is the other way round.
                if slot.start == Start::Overwritten && self.is_tiled {
                    slot.start = Start::EMPTY;
                }
            }
            node.reads.iter().for_each(|read| is_needed[read.0] = true);
            true
        });
        self.nodes.reverse();
    }

    /// Adds what the pruned graph has to allocate to `needs`, which may hold those of other frames.
    pub fn gather_needs(&self, needs: &mut Vec<Need>) {
        let mut add = |resource: Resource, usage| {
            let Origin::Own(spec) = self.origins[resource.0] else { return };
            match needs.iter_mut().find(|need| need.spec == spec) {
                Some(need) => need.widen(usage),
                None => needs.push(Need { spec, usage }),
            }
        };
        for (node, _) in &self.nodes {
            for slot in node.slots() {
                let stays_on_tile = !slot.is_stored && matches!(slot.start, Start::Cleared(_));
                let transience =
                    if stays_on_tile { TextureUsages::TRANSIENT_ATTACHMENT } else { TextureUsages::empty() };
                add(slot.texture, TextureUsages::RENDER_ATTACHMENT | transience);
                slot.resolve.into_iter().for_each(|resolved| add(resolved, TextureUsages::RENDER_ATTACHMENT));
            }
            node.reads.iter().for_each(|&read| add(read, TextureUsages::TEXTURE_BINDING));
            node.writes.iter().for_each(|&written| add(written, TextureUsages::STORAGE_BINDING));
        }
    }

    pub fn pipelines(&self) -> impl Iterator<Item = Key> {
        self.nodes.iter().flat_map(|(node, _)| node.pipelines.iter().copied())
    }

    fn resource(&mut self, origin: Origin) -> Resource {
        self.origins.push(origin);
        Resource(self.origins.len() - 1)
    }

    fn texture_spec(&self, resource: Resource) -> Option<TextureSpec> {
        match self.origins[resource.0] {
            Origin::Own(Spec::Texture(spec)) | Origin::Imported(spec) => Some(spec),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Shadows that nothing reads, and one or two passes that draw into the same samples.
    fn frame(is_split: bool) -> Graph<()> {
        let mut graph = Graph::new(true);
        let spec = |name| TextureSpec::new(name, [8, 8], 1, wgpu::TextureFormat::Rgba8Unorm);
        let (lists, map, samples) = (graph.external(), graph.texture(spec("map")), graph.texture(spec("samples")));
        let target = graph.import(spec("target"));
        let draw =
            |name, start| Node { name, colors: vec![Slot::resolved(Some(samples), target, start)], ..Node::default() };
        graph.add(Node { name: "cull", writes: vec![lists], ..Node::default() }, ());
        let depth = Some(Slot::new(map, Start::EMPTY));
        graph.add(Node { name: "shadows", reads: vec![lists], depth, ..Node::default() }, ());
        graph.add(draw("forward", Start::EMPTY), ());
        if is_split {
            graph.add(draw("transparency", Start::Kept), ());
        }
        graph.prune();
        graph
    }

    #[test]
    fn an_unread_pass_falls_away_with_what_only_it_read_and_only_the_last_writer_resolves() {
        let graph = frame(true);
        let ends = |(node, _): &(Node, ())| (node.name, node.colors[0].is_stored, node.colors[0].resolve.is_some());
        assert_eq!(
            graph.nodes.iter().map(ends).collect::<Vec<_>>(),
            [("forward", true, false), ("transparency", false, true)]
        );
    }

    #[test]
    fn a_texture_is_transient_only_if_no_frame_stores_it() {
        let mut needs = Vec::new();
        let mut usages_with = |is_split| {
            frame(is_split).gather_needs(&mut needs);
            needs.iter().map(|need| need.usage).collect::<Vec<_>>()
        };
        assert_eq!(usages_with(false), [TextureUsages::RENDER_ATTACHMENT | TextureUsages::TRANSIENT_ATTACHMENT]);
        assert_eq!(usages_with(true), [TextureUsages::RENDER_ATTACHMENT]);
        assert_eq!(usages_with(false), [TextureUsages::RENDER_ATTACHMENT]);
    }
}
