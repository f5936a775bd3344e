//! Takes rays through their walks, and runs the shaders that they meet.

use super::pipeline::HitGroup;
use super::waves::{Depth, Job, Level, Rays};
use bytemuck::{Pod, Zeroable};
use gpu_core::Result;
use gpu_ray::{Hit, NonOpaque, Ray, Walk, flags};
use gpu_shader::Stage;
use gpu_shader::ir::LANES;
use gpu_shader::routine::rays::{ATTRIBUTE_WORDS, Record, Transforms, Verdict};

const FRONT_FACING: u32 = 0xfe;
const BACK_FACING: u32 = 0xff;

/// A ray whose walk can stop for a shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Flight {
    walk: Walk,
    /// What an intersection shader has said of the committed hit.
    attributes: [u32; ATTRIBUTE_WORDS],
    hit_kind: u32,
    padding: [u32; 7],
}

/// Serves the requests of one wave.
pub(super) struct Tracer<'a> {
    pub depth: Depth<'a>,
    pub levels: &'a mut [Level],
    pub rays: &'a mut Rays,
    pub jobs: &'a mut Vec<Job>,
}

impl Tracer<'_> {
    fn ray(&mut self, record: u32) -> Ray {
        let ray = self.rays.records.get(record).ray;
        Ray { flags: ray.flags | self.depth.launch.pipeline.ray_flags, ..ray }
    }

    fn run_jobs(&mut self) -> Result<()> {
        self.depth.run(self.levels, self.jobs, self.rays)
    }

    /// Traces the ray of each record, and runs its closest-hit or its miss shader.
    pub fn trace(mut self, records: &[u32]) -> Result<()> {
        let launch = self.depth.launch;
        if launch.pipeline.has_candidates || !launch.context.fast_paths() {
            self.walk(records)?;
            self.jobs.clear();
            for &record in records {
                let (flight, shown) = (&self.rays.flights[record as usize], self.rays.records.get(record));
                let hit = flight.walk.committed;
                if hit.kind == Hit::BOX {
                    (shown.hit_kind, shown.attributes) = (flight.hit_kind, flight.attributes);
                }
                self.land(record, &hit);
            }
        } else {
            self.jobs.clear();
            let (mut rays, mut hits) = ([Ray::default(); LANES], [Hit::default(); LANES]);
            for eight in records.chunks(LANES) {
                eight.iter().zip(&mut rays).for_each(|(&record, ray)| *ray = self.ray(record));
                launch.scenes.trace(&rays, u8::MAX >> (LANES - eight.len()), NonOpaque::Accept, &mut hits);
                eight.iter().zip(&hits).for_each(|(&record, hit)| self.land(record, hit));
            }
        }
        self.run_jobs()
    }

    /// Adds the job that ends a ray, if it has one.
    #[inline]
    fn land(&mut self, record: u32, hit: &Hit) {
        let shown = self.rays.records.get(record);
        if hit.kind == Hit::NONE {
            shown.hit.t = shown.ray.t_max;
            let callee = self.depth.launch.entries.general(Stage::Miss, shown.route.index);
            self.jobs.extend(callee.map(|callee| self.rays.job(record, callee)));
        } else if shown.ray.flags & flags::SKIP_CLOSEST_HIT == 0 {
            self.show(record, hit, |group| group.closest);
        }
    }

    /// Adds a job for the shader that `pick` takes from the group of `hit`, and says whether there is one.
    #[inline]
    fn show(&mut self, record: u32, hit: &Hit, pick: impl FnOnce(HitGroup) -> Option<u32>) -> bool {
        let (launch, shown) = (self.depth.launch, self.rays.records.get(record));
        let first = u64::from(hit.record_offset) + u64::from(shown.route.hit_offset);
        let index = first + u64::from(hit.geometry) * u64::from(shown.route.hit_stride);
        let Some(callee) = launch.entries.of_hit(index, pick) else { return false };
        (shown.hit, shown.verdict) = (*hit, Verdict::ACCEPT);
        if hit.kind == Hit::TRIANGLE {
            shown.hit_kind = if hit.is_front != 0 { FRONT_FACING } else { BACK_FACING };
            shown.attributes[..2].copy_from_slice(&hit.barycentrics.map(f32::to_bits));
            clear_attributes(shown, 2, launch.pipeline.attribute_words);
        }
        if launch.pipeline.reads_transforms[callee.shader as usize] {
            shown.transforms = Transforms::of(launch.scenes, &shown.ray, hit);
        }
        self.jobs.push(self.rays.job(record, callee));
        true
    }

    /// Walks the rays to their ends. In each round, every ray goes on to the next candidate that has a shader.
    fn walk(&mut self, records: &[u32]) -> Result<()> {
        let launch = self.depth.launch;
        self.rays.flights.resize(self.rays.flights.len().max(launch.wave * LANES), Flight::zeroed());
        self.jobs.clear();
        for eight in records.chunks(LANES) {
            for &record in eight {
                let ray = self.ray(record);
                self.rays.flights[record as usize].walk.start(ray);
            }
            let found = launch.scenes.proceed_all(walks(&mut self.rays.flights, eight));
            for (_, &record) in (0..).zip(eight).filter(|(lane, _)| found >> lane & 1 != 0) {
                self.find_shader(record);
            }
        }
        while !self.jobs.is_empty() && !launch.is_over() {
            self.run_jobs()?;
            let done = self.jobs.len();
            for index in 0..done {
                let record = self.jobs[index].record();
                let (verdict, walk) =
                    (self.rays.records.get(record).verdict, &mut self.rays.flights[record as usize].walk);
                if walk.candidate.kind == Hit::TRIANGLE && verdict != Verdict::IGNORE {
                    walk.confirm();
                    if verdict == Verdict::TERMINATE {
                        walk.terminate();
                    }
                }
                if walk.proceed(launch.scenes) {
                    self.find_shader(record);
                }
            }
            self.jobs.drain(..done);
        }
        Ok(())
    }

    /// Takes a walk from its candidate to the first one that has a shader, or to its end.
    fn find_shader(&mut self, record: u32) {
        let launch = self.depth.launch;
        loop {
            let candidate = self.rays.flights[record as usize].walk.candidate;
            let is_box = candidate.kind == Hit::BOX;
            if self.show(record, &candidate, |group| if is_box { group.intersection } else { group.any }) {
                if is_box {
                    clear_attributes(self.rays.records.get(record), 0, launch.pipeline.attribute_words);
                }
                return;
            }
            let walk = &mut self.rays.flights[record as usize].walk;
            if !is_box {
                walk.confirm();
            }
            if !walk.proceed(launch.scenes) || launch.context.is_stopped() {
                return;
            }
        }
    }

    /// Decides on the hits that intersection shaders have reported.
    pub fn judge(mut self, records: &[u32]) -> Result<()> {
        self.jobs.clear();
        for &record in records {
            let (shown, walk) = (self.rays.records.get(record), &self.rays.flights[record as usize].walk);
            let hit = Hit { t: shown.reported_t, ..walk.candidate };
            let is_on_ray = walk.ray.t_min <= hit.t && hit.t <= walk.committed.t;
            shown.verdict = if is_on_ray { Verdict::ACCEPT } else { Verdict::IGNORE };
            if is_on_ray && hit.is_opaque == 0 {
                self.show(record, &hit, |group| group.any);
            }
        }
        self.run_jobs()?;
        for &record in records {
            let (shown, flight) = (self.rays.records.get(record), &mut self.rays.flights[record as usize]);
            if shown.verdict != Verdict::IGNORE && flight.walk.generate(shown.reported_t) {
                (flight.hit_kind, flight.attributes) = (shown.hit_kind, shown.attributes);
                if shown.verdict == Verdict::TERMINATE || shown.ray.flags & flags::TERMINATE_ON_FIRST_HIT != 0 {
                    shown.verdict = Verdict::TERMINATE;
                    flight.walk.terminate();
                }
            }
            shown.hit.t = flight.walk.committed.t;
        }
        Ok(())
    }
}

/// A shader that declares more attributes than a hit has must not see those of an earlier ray.
#[inline]
fn clear_attributes(record: &mut Record, from: usize, to: usize) {
    if from < to {
        record.attributes[from..to].fill(0);
    }
}

/// The walks of up to eight records, which ascend.
fn walks<'a>(mut flights: &'a mut [Flight], records: &[u32]) -> [Option<&'a mut Walk>; LANES] {
    let mut first = 0;
    std::array::from_fn(|lane| {
        let record = *records.get(lane)? as usize;
        let taken = flights.split_off_mut(..record + 1 - std::mem::replace(&mut first, record + 1))?;
        Some(&mut taken.last_mut()?.walk)
    })
}
