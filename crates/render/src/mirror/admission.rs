//! Decides when a change is shown. Instances that come together wait in a group until all of them can be drawn, and
//! what they replace is drawn until then. So a model appears whole, and a replacement leaves no gap.

use bytemuck::Zeroable;
use glam::Affine3A;
use rustc_hash::FxHashSet;
use steadyframe_scene::{Entity, Instance};

use super::kinds::{Posing, Sources};
use super::poses::{BlockKey, is_mirrored};
use super::records::Record;
use super::{Link, Mirror};

/// What the CPU knows of a record.
pub struct Object {
    entity: Entity,
    part: u32,
    pub root: Entity,
    /// Where the root was when this was last posed, if it is a node of a model.
    pub root_place: Affine3A,
    /// The kind that it is drawn with, and its index among that kind's members.
    shown: Option<(u32, usize)>,
    /// Its joints and its morph weights.
    pub blocks: [Option<BlockKey>; 2],
    wanted: Option<Wanted>,
}

#[derive(Clone, Copy)]
struct Wanted {
    kind: u32,
    group: Entity,
    slot: u32,
    /// The instance has changed again, to something else that is not ready. The older wish is shown first, or a
    /// texture that is replaced in every frame would never be.
    is_outdated: bool,
}

/// It is named by an entity whose drawable was replaced, or else by a model's root.
#[derive(Default)]
pub struct Group {
    /// A record here may have gone since, and its index may be another's.
    members: Vec<u32>,
    /// How many of the first members were found ready.
    ready: usize,
}

/// A record whose instance is gone, and which is drawn until the group that replaces it is.
pub struct Outgoing {
    pub record: u32,
    pub group: Entity,
    /// Its place in that entity, which it goes on following.
    pub offset: Affine3A,
}

impl Object {
    /// Record 0, which is never drawn: a list of instances that is cleared names nothing.
    pub fn nothing() -> Self {
        Self::new(Entity::DANGLING, 0, Entity::DANGLING)
    }

    fn new(entity: Entity, part: u32, root: Entity) -> Self {
        Self { entity, part, root, root_place: Affine3A::IDENTITY, shown: None, blocks: [None, None], wanted: None }
    }
}

impl Mirror {
    /// Reads slots whose instances may be new, other or gone.
    pub(super) fn read_slots(&mut self, slots: &[u32], sources: &mut Sources<'_>) {
        let scene = sources.scene;
        let instance_in = |slot| scene.index_of(slot).map(|index| (index, &scene.instances()[index]));
        // Replacements come first, so that a part that is added beside them joins their group.
        let (mut gone, mut joined) = (Vec::new(), FxHashSet::default());
        for &slot in slots {
            let Some(Link { record, .. }) = self.links[slot as usize] else { continue };
            let object = &mut self.objects[record as usize];
            match instance_in(slot).filter(|(_, new)| (new.entity, new.part) == (object.entity, object.part)) {
                Some((index, instance)) => {
                    object.root = instance.root;
                    joined.insert(self.want(record, index, instance.entity, sources));
                }
                None => {
                    self.links[slot as usize] = None;
                    gone.push(record);
                }
            }
        }
        for &slot in slots {
            let Some((index, instance)) = instance_in(slot).filter(|_| self.links[slot as usize].is_none()) else {
                continue;
            };
            let record = self.objects.insert(Object::new(instance.entity, instance.part, instance.root)) as u32;
            self.entities.set(record as usize, instance.entity);
            let group = if self.groups.contains_key(&instance.entity) { instance.entity } else { instance.root };
            joined.insert(self.want(record, index, group, sources));
        }
        for record in gone {
            self.unwant(record);
            let Object { entity, root, root_place, shown, .. } = self.objects[record as usize];
            let group = [entity, root].into_iter().find(|group| joined.contains(group)).filter(|_| shown.is_some());
            let Some(group) = group else {
                self.free(record);
                continue;
            };
            let place = self.poses.transform(record as usize);
            let offset = if group == entity { Affine3A::IDENTITY } else { root_place.inverse() * place };
            self.outgoing.push(Outgoing { record, group, offset });
        }
    }

    /// Shows the groups in [`Mirror::due`] that are ready, and returns the slots that have changed again meanwhile.
    pub(super) fn admit(&mut self, sources: &mut Sources<'_>) -> Vec<u32> {
        let (mut due, mut outdated) = (std::mem::take(&mut self.due), Vec::new());
        due.sort_unstable();
        due.dedup();
        for name in due {
            let Some(mut group) = self.groups.remove(&name) else { continue };
            let wanted_by = |objects: &slab::Slab<Object>, record: u32| {
                objects.get(record as usize)?.wanted.filter(|wanted| wanted.group == name)
            };
            if group.ready == 0 {
                group.members.retain(|&record| wanted_by(&self.objects, record).is_some());
            }
            // Start at the member that blocked last time. Then check the earlier ones again: the setup may have
            // changed since they were found ready.
            let mut rest = (group.ready..group.members.len()).chain(0..group.ready);
            let blocker = rest.find_map(|at| {
                let Wanted { kind, .. } = wanted_by(&self.objects, group.members[at])?;
                (!self.kinds.is_ready(kind, sources)).then_some((at, kind))
            });
            if let Some((ready, kind)) = blocker {
                self.kinds[kind].blocked.insert(name);
                self.groups.insert(name, Group { ready, ..group });
                continue;
            }
            for record in group.members {
                if let Some(wanted) = wanted_by(&self.objects, record) {
                    self.show(record, wanted, sources);
                    outdated.extend(wanted.is_outdated.then_some(wanted.slot));
                }
            }
        }
        for Outgoing { record, .. } in
            self.outgoing.extract_if(.., |old| !self.groups.contains_key(&old.group)).collect::<Vec<_>>()
        {
            self.free(record);
        }
        outdated
    }

    /// Forgets every record, for another scene.
    pub(super) fn clear(&mut self) {
        let records: Vec<_> = self.objects.iter().skip(1).map(|(record, _)| record as u32).collect();
        for record in records {
            self.unwant(record);
            self.free(record);
        }
        self.links.clear();
        self.outgoing.clear();
        self.flipped.clear();
        self.groups.clear();
    }

    /// Makes a record wait for the kind that its instance has now, and returns the group that it waits in.
    fn want(&mut self, record: u32, index: usize, group: Entity, sources: &mut Sources<'_>) -> Entity {
        let scene = sources.scene;
        let instance @ Instance { slot, entity, root, .. } = &scene.instances()[index];
        let posing = Posing::of(instance, is_mirrored(&scene.transforms()[index]));
        let is_simple = entity == root && !instance.is_deformed();
        self.links[*slot as usize] = Some(Link { record, is_mirrored: posing.is_mirrored, is_simple });
        let kind = self.kinds.acquire(instance, posing, sources);

        let object = &mut self.objects[record as usize];
        let group = object.wanted.map_or(group, |older| older.group);
        if let Some(older) = &mut object.wanted
            && self.kinds[older.kind].posing.deforms_like(posing)
            && (older.kind == kind || self.kinds[kind].levels.is_none())
        {
            older.is_outdated = older.kind != kind;
            self.kinds.release(kind);
            return group;
        }
        match object.wanted.replace(Wanted { kind, group, slot: *slot, is_outdated: false }) {
            Some(older) => self.kinds.release(older.kind),
            None => self.groups.entry(group).or_default().members.push(record),
        }
        self.recheck(group);
        group
    }

    fn unwant(&mut self, record: u32) {
        if let Some(Wanted { kind, group, .. }) = self.objects[record as usize].wanted.take() {
            self.kinds.release(kind);
            self.recheck(group);
        }
    }

    fn recheck(&mut self, name: Entity) {
        if let Some(group) = self.groups.get_mut(&name) {
            group.ready = 0;
            self.due.push(name);
        }
    }

    fn show(&mut self, record: u32, Wanted { kind, slot, .. }: Wanted, sources: &Sources<'_>) {
        let scene = sources.scene;
        let Some(index) = scene.index_of(slot) else { return };
        let blocks = BlockKey::of(&scene.instances()[index]);
        let rows = blocks.each_ref().map(|key| key.as_ref().map_or(0, |key| self.poses.acquire(key, scene)));
        let is_new = !self.hide(record);
        let object = &mut self.objects[record as usize];
        (object.shown, object.blocks, object.wanted) = (Some((kind, self.kinds[kind].members.len())), blocks, None);
        self.kinds[kind].members.push(record);

        let mut values = self.records.get(record as usize);
        [values.joints, values.morph_weights] = rows;
        self.records.set(record as usize, values);
        self.rebatch(record, Some(kind));
        self.pose(slot, scene);
        if is_new {
            self.poses.transforms.forget_history(record as usize);
        }
    }

    /// Lets go of the kind and the blocks that a record is drawn with, and says whether it had any.
    fn hide(&mut self, record: u32) -> bool {
        let object = &mut self.objects[record as usize];
        std::mem::take(&mut object.blocks).iter().flatten().for_each(|key| self.poses.release(key));
        let Some((kind, at)) = object.shown.take() else { return false };
        let members = &mut self.kinds[kind].members;
        members.swap_remove(at);
        if let Some(&moved) = members.get(at) {
            self.objects[moved as usize].shown = Some((kind, at));
        }
        self.kinds.release(kind);
        true
    }

    fn free(&mut self, record: u32) {
        if self.hide(record) {
            self.rebatch(record, None);
            self.records.set(record as usize, Record::zeroed());
        }
        self.objects.remove(record as usize);
    }
}
