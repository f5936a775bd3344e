//! Takes rays through their walks, and runs the shaders that they meet.

use super::jobs::{Flight, Job, Rays};
use super::launch::RayLaunch;
use super::pipeline::HitGroup;
use super::table::Callee;
use bytemuck::Zeroable;
use gpu_core::Result;
use gpu_ray::{Hit, NonOpaque, Ray, flags};
use gpu_shader::Stage;
use gpu_shader::ir::LANES;
use gpu_shader::routine::rays::{Record, Transforms, Verdict};

const FRONT_FACING: u32 = 0xfe;
const BACK_FACING: u32 = 0xff;

/// Serves the requests of one wave.
pub(super) struct Tracer<'a> {
    pub launch: &'a RayLaunch<'a>,
    pub rays: &'a mut Rays,
    pub jobs: &'a mut Vec<Job>,
    /// Runs jobs to their ends, one level deeper. They come back in any order.
    pub run: &'a mut RunJobs<'a>,
}

type RunJobs<'a> = dyn FnMut(&mut [Job], &mut Rays) -> Result<()> + 'a;

/// The miss shader that was looked up last, with its index. Neighbouring rays seldom name another.
type LastMiss = Option<(u32, Option<Callee>)>;

impl Tracer<'_> {
    fn run_jobs(&mut self) -> Result<()> {
        (self.run)(self.jobs, self.rays)
    }

    /// Traces the ray of each record, and runs its closest-hit or its miss shader.
    pub fn trace(mut self, records: &[u32]) -> Result<()> {
        self.jobs.clear();
        let mut flying = std::mem::take(&mut self.rays.flying);
        flying.clear();
        if self.launch.context.fast_paths() {
            self.trace_together(records, &mut flying);
        } else {
            flying.extend(records);
        }
        if !flying.is_empty() {
            std::mem::swap(self.jobs, &mut self.rays.landed);
            self.walk(&flying)?;
            std::mem::swap(self.jobs, &mut self.rays.landed);
        }
        let mut last_miss = None;
        for &record in &flying {
            let flight = &self.rays.flights[record as usize];
            let hit = flight.walk.committed;
            if hit.kind == Hit::BOX {
                let shown = self.rays.records.get(record);
                shown.hit_kind = flight.hit_kind;
                shown.attributes = flight.attributes;
            }
            self.land(record, &hit, &mut last_miss);
        }
        self.rays.flying = flying;
        self.run_jobs()
    }

    /// Traces rays eight at a time, with no stored state. It adds those that meet a candidate to `flying`.
    fn trace_together(&mut self, records: &[u32], flying: &mut Vec<u32>) {
        let launch = self.launch;
        let non_opaque = if launch.pipeline.has_candidates { NonOpaque::Stop } else { NonOpaque::Accept };
        let mut room = self.rays.room.take().unwrap_or_default();
        let mut rays = [Ray::default(); LANES];
        let mut hits = [Hit::default(); LANES];
        let mut last_miss = None;
        for eight in records.chunks(LANES) {
            eight.iter().zip(&mut rays).for_each(|(&record, ray)| *ray = self.rays.records.get(record).ray);
            if launch.pipeline.ray_flags != 0 {
                rays.iter_mut().for_each(|ray| ray.flags |= launch.pipeline.ray_flags);
            }
            let lanes = u8::MAX >> (LANES - eight.len());
            let stopped = launch.scenes.trace(&rays, lanes, non_opaque, &mut hits, &mut room);
            for (lane, (&record, hit)) in eight.iter().zip(&hits).enumerate() {
                if stopped >> lane & 1 == 0 { self.land(record, hit, &mut last_miss) } else { flying.push(record) }
            }
        }
        self.rays.room = Some(room);
    }

    /// Adds the job that ends a ray, if it has one.
    #[inline(always)]
    fn land(&mut self, record: u32, hit: &Hit, last_miss: &mut LastMiss) {
        let shown = self.rays.records.get(record);
        if hit.kind == Hit::NONE {
            shown.hit.t = shown.ray.t_max;
            let index = shown.route.index;
            let callee = match *last_miss {
                Some((last, callee)) if last == index => callee,
                _ => last_miss.insert((index, self.launch.entries.general(Stage::Miss, index))).1,
            };
            if let Some(callee) = callee {
                self.jobs.push(self.rays.job(record, callee));
            }
        } else if shown.ray.flags & flags::SKIP_CLOSEST_HIT == 0 {
            self.show(record, hit, |group| group.closest);
        }
    }

    /// Adds a job for the shader that `pick` takes from the group of `hit`, and says whether there is one.
    #[inline]
    fn show(&mut self, record: u32, hit: &Hit, pick: impl FnOnce(HitGroup) -> Option<u32>) -> bool {
        let (launch, shown) = (self.launch, self.rays.records.get(record));
        let first = u64::from(hit.record_offset) + u64::from(shown.route.hit_offset);
        let index = first + u64::from(hit.geometry) * u64::from(shown.route.hit_stride);
        let Some(callee) = launch.entries.of_hit(index, pick) else { return false };
        (shown.hit, shown.verdict) = (*hit, Verdict::ACCEPT);
        if hit.kind == Hit::TRIANGLE {
            shown.hit_kind = if hit.is_front != 0 { FRONT_FACING } else { BACK_FACING };
            shown.attributes[..2].copy_from_slice(&hit.barycentrics.map(f32::to_bits));
            clear_attributes(shown, 2, launch.pipeline.attribute_words);
        }
        if launch.pipeline.habits[callee.shader as usize].reads_transforms {
            shown.transforms = Transforms::of(launch.scenes, &shown.ray, hit);
        }
        self.jobs.push(self.rays.job(record, callee));
        true
    }

    /// Walks the rays to their ends. In each round, every ray goes on to the next candidate that has a shader.
    fn walk(&mut self, records: &[u32]) -> Result<()> {
        let launch = self.launch;
        self.rays.flights.resize(self.rays.flights.len().max(launch.wave * LANES), Flight::zeroed());
        self.jobs.clear();
        for &record in records {
            let ray = self.rays.records.get(record).ray;
            let walk = &mut self.rays.flights[record as usize].walk;
            walk.start(Ray { flags: ray.flags | launch.pipeline.ray_flags, ..ray });
            if walk.proceed(launch.scenes) {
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
        let launch = self.launch;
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
