//! A bounding volume hierarchy (BVH) over numbered boxes. It is built top-down by midpoint splits, in steps that can be
//! spread over many rays.

use std::ops::Range;

use glam::Vec3;

use crate::Aabb;

/// The most items in a leaf. Fewer take more memory and a longer build, and more make a ray test more of them.
const LEAF_ITEMS: usize = 6;
/// Below this depth nodes are halved by count, so that no arrangement of items makes a build quadratic.
const MIDPOINT_DEPTH: u32 = 40;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub bounds: Aabb,
    /// A leaf's first place in [`Bvh::items`], or the first of an inner node's two children. Children follow their parent.
    first: u32,
    /// A leaf's items. An inner node has none.
    count: u32,
}

impl Node {
    pub fn children(self) -> Option<[usize; 2]> {
        (self.count == 0).then_some([self.first as usize, self.first as usize + 1])
    }
}

#[derive(Default)]
pub(super) struct Bvh {
    /// The root is first. With no items there is none.
    pub nodes: Vec<Node>,
    items: Vec<u32>,
}

impl Bvh {
    pub fn items_of(&self, node: Node) -> &[u32] {
        if node.count == 0 { &[] } else { &self.items[node.first as usize..][..node.count as usize] }
    }

    /// Fits a node around its children or its items, and says whether that changed it.
    pub fn refit(&mut self, index: usize, bounds_of: impl Fn(u32) -> Aabb) -> bool {
        let node = self.nodes[index];
        self.nodes[index].bounds = match node.children() {
            Some([left, right]) => self.nodes[left].bounds.union(self.nodes[right].bounds),
            None => self.items_of(node).iter().map(|&item| bounds_of(item)).fold(Aabb::EMPTY, Aabb::union),
        };
        self.nodes[index].bounds != node.bounds
    }

    /// Visits the items that may lie before the nearest hit, nearer nodes first, and gives the count of boxes tested.
    ///
    /// `entry` says where the ray enters a box. `visit` gives the distance beyond which nothing is wanted any more.
    pub fn traverse(
        &self,
        mut within: f32,
        entry: impl Fn(Aabb) -> Option<f32>,
        mut visit: impl FnMut(u32) -> f32,
    ) -> usize {
        let reach = |index: usize| self.nodes.get(index).and_then(|node| Some((entry(node.bounds)?, *node)));
        let (mut stack, mut tested) = (Vec::from_iter(reach(0)), 1);
        while let Some((distance, node)) = stack.pop() {
            if distance > within {
                continue;
            }
            if let Some(children) = node.children() {
                let [left, right] = children.map(reach);
                let is_left_nearer = left.zip(right).is_some_and(|(left, right)| left.0 < right.0);
                stack.extend(if is_left_nearer { [right, left] } else { [left, right] }.into_iter().flatten());
            }
            self.items_of(node).iter().for_each(|&item| within = visit(item));
            tested += node.count.max(2) as usize;
        }
        tested
    }
}

/// A node whose items are being partitioned.
struct Split {
    node: usize,
    depth: u32,
    items: Range<usize>,
    /// Around the items' centres.
    centres: Aabb,
    /// The items that are on neither side yet.
    unsorted: Range<usize>,
    /// Around the centres on each side.
    sides: [Aabb; 2],
}

/// A build that stops when its budget is spent, and goes on at the next call.
pub(super) struct Builder {
    bvh: Bvh,
    /// The items that have yet to be read.
    unread: Range<u32>,
    /// Beside `bvh.items`.
    centres: Vec<Vec3>,
    all_centres: Aabb,
    splits: Vec<Split>,
    /// How many nodes, from the last, have their bounds.
    fitted: usize,
}

impl Builder {
    /// For the items below `count`. Those whose box is empty are left out.
    pub fn new(count: usize) -> Self {
        Self {
            // Reserved, so that no step has to copy them. Midpoint splits leave about half a node for each item.
            bvh: Bvh { nodes: Vec::with_capacity(count * 2 / 3), items: Vec::with_capacity(count) },
            unread: 0..count as u32,
            centres: Vec::with_capacity(count),
            all_centres: Aabb::EMPTY,
            splits: Vec::new(),
            fitted: 0,
        }
    }

    /// Takes one from `budget` for each item that it reads or moves. It gives the tree once that is whole.
    pub fn advance(&mut self, budget: &mut usize, bounds_of: impl Fn(u32) -> Aabb) -> Option<Bvh> {
        while !self.unread.is_empty() {
            *budget = budget.checked_sub(1)?;
            let item = self.unread.next()?;
            let bounds = bounds_of(item);
            if !bounds.is_empty() {
                self.bvh.items.push(item);
                self.centres.push(bounds.center());
                self.all_centres = self.all_centres.with_point(bounds.center());
            }
        }
        if self.bvh.nodes.is_empty() && !self.centres.is_empty() {
            self.add_node(0..self.centres.len(), self.all_centres, 0);
        }
        while let Some(mut split) = self.splits.pop() {
            if self.partition(&mut split, budget).is_none() {
                self.splits.push(split);
                return None;
            }
            self.add_children(split);
        }
        while let Some(index) = self.bvh.nodes.len().checked_sub(self.fitted + 1) {
            *budget = budget.checked_sub(self.bvh.nodes[index].count.max(1) as usize)?;
            self.bvh.refit(index, &bounds_of);
            self.fitted += 1;
        }
        Some(std::mem::take(&mut self.bvh))
    }

    fn add_node(&mut self, items: Range<usize>, centres: Aabb, depth: u32) {
        let node = self.bvh.nodes.len();
        self.bvh.nodes.push(Node { bounds: Aabb::EMPTY, first: items.start as u32, count: items.len() as u32 });
        if items.len() > LEAF_ITEMS {
            let unsorted = if depth < MIDPOINT_DEPTH { items.clone() } else { items.start..items.start };
            self.splits.push(Split { node, depth, items, centres, unsorted, sides: [Aabb::EMPTY; 2] });
        }
    }

    fn partition(&mut self, split: &mut Split, budget: &mut usize) -> Option<()> {
        let axis = split.centres.size().max_position();
        let (middle, unsorted) = (split.centres.center()[axis], &mut split.unsorted);
        while unsorted.start < unsorted.end {
            *budget = budget.checked_sub(1)?;
            let centre = self.centres[unsorted.start];
            let side = usize::from(centre[axis] >= middle);
            split.sides[side] = split.sides[side].with_point(centre);
            if side == 0 {
                unsorted.start += 1;
            } else {
                unsorted.end -= 1;
                self.centres.swap(unsorted.start, unsorted.end);
                self.bvh.items.swap(unsorted.start, unsorted.end);
            }
        }
        Some(())
    }

    fn add_children(&mut self, Split { node, depth, items, centres, unsorted, sides }: Split) {
        let is_one_sided = sides.iter().any(|side| side.is_empty());
        let (middle, sides) =
            if is_one_sided { (items.start.midpoint(items.end), [centres; 2]) } else { (unsorted.start, sides) };
        (self.bvh.nodes[node].first, self.bvh.nodes[node].count) = (self.bvh.nodes.len() as u32, 0);
        self.add_node(items.start..middle, sides[0], depth + 1);
        self.add_node(middle..items.end, sides[1], depth + 1);
    }
}
