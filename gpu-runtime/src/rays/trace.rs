//! Takes rays through their walks, and runs the shaders that they meet.

use super::habits::found_rows;
use super::jobs::{Job, add_jobs};
use super::launch::RayLaunch;
use super::packets::{Packets, Share};
use super::pipeline::HitGroup;
use bytemuck::Zeroable;
use gpu_core::Result;
use gpu_ray::{HitLanes, NonOpaque, Progress, Search, copy_lanes, flags, kinds, lanes_where};
use gpu_shader::Stage;
use gpu_shader::ir::{LANES, Lanes};
use gpu_shader::routine::rays::{Packet, Route, verdicts};
use std::array::from_fn;

/// A packet whose walk has stopped for shaders.
#[derive(Clone, Copy)]
struct Flight {
    /// The rays that have not been told to end.
    rays: Share,
    /// Those with candidates.
    stopped: u32,
    /// The index of its progress.
    progress: usize,
}

/// The walks of one wave.
#[derive(Default)]
pub(super) struct Flights {
    flying: Vec<Flight>,
    progresses: Vec<Progress>,
}

/// Serves the requests of one wave.
pub(super) struct Tracer<'a> {
    pub launch: &'a RayLaunch<'a>,
    pub packets: &'a mut Packets,
    pub jobs: &'a mut Vec<Job>,
    /// Runs jobs to their ends, one level deeper.
    pub run: &'a mut RunJobs<'a>,
}

type RunJobs<'a> = dyn FnMut(&mut [Job], &mut Packets) -> Result<()> + 'a;

/// The entries of the hit groups. The offset and the geometry have 24 bits and the route 4, unless the tree is damaged.
#[inline]
fn hit_entries(route: &Route, hits: &HitLanes) -> Lanes {
    let of_geometry = |lane: usize| hits.geometry[lane].wrapping_mul(route.hit_stride[lane]);
    from_fn(|lane| hits.record_offset[lane].wrapping_add(route.hit_offset[lane]).wrapping_add(of_geometry(lane)))
}

#[inline]
fn with_verdict(packet: &Packet, verdict: u32) -> u32 {
    lanes_where(|lane| packet.verdict[lane] == verdict)
}

fn set_verdict(packet: &mut Packet, lanes: u32, verdict: u32) {
    copy_lanes(std::slice::from_mut(&mut packet.verdict), &[[verdict; LANES]], lanes);
}

#[inline]
fn with_flag(packet: &Packet, flag: u32) -> u32 {
    lanes_where(|lane| packet.rays.flags[lane] & flag != 0)
}

impl Tracer<'_> {
    fn run_jobs(&mut self) -> Result<()> {
        let result = (self.run)(self.jobs, self.packets);
        self.jobs.clear();
        result
    }

    /// Traces the rays of each request, and runs their closest-hit or their miss shaders.
    pub fn trace(mut self, requests: &[Share], flights: &mut Flights) -> Result<()> {
        let Flights { flying, progresses } = flights;
        flying.clear();
        for &rays in requests {
            let packet = self.packets.get(rays.packet);
            packet.committed.hits.kind = [kinds::NONE; LANES];
            packet.committed.hits.t = packet.rays.t_max;
            // A walk that ends at once leaves its progress to the next, which keeps one in cache.
            let mut flight = Flight { rays, stopped: 0, progress: flying.len() };
            if progresses.len() == flight.progress {
                progresses.push(Progress::zeroed());
            }
            progresses[flight.progress].start(rays.lanes);
            if self.fly(&mut flight, progresses) {
                flying.push(flight);
            }
        }
        while !flying.is_empty() && !self.launch.is_over() {
            self.run_jobs()?;
            flying.retain_mut(|flight| self.fly(flight, progresses));
        }
        requests.iter().for_each(|&rays| self.land(rays));
        self.run_jobs()
    }

    /// Follows the verdicts on a flight's candidates, and goes on to the next that have a shader. Says whether there are any.
    #[inline]
    fn fly(&mut self, flight: &mut Flight, progresses: &mut [Progress]) -> bool {
        let launch = self.launch;
        let packet = self.packets.get(flight.rays.packet);
        loop {
            if flight.stopped != 0 {
                // The hits in a box were committed as they were reported.
                let triangles = flight.stopped & packet.candidates.hits.of_kind(kinds::TRIANGLE);
                let accepted = triangles & !with_verdict(packet, verdicts::IGNORE);
                if accepted != 0 {
                    packet.committed.hits.take(&packet.candidates.hits, accepted);
                }
                flight.rays.lanes &= !(flight.stopped & with_verdict(packet, verdicts::TERMINATE));
            }
            let search = Search {
                scenes: launch.scenes,
                rays: &packet.rays,
                lanes: flight.rays.lanes,
                more_flags: launch.pipeline.ray_flags,
                non_opaque: if launch.pipeline.has_candidates { NonOpaque::Stop } else { NonOpaque::Accept },
                committed: &mut packet.committed.hits,
                candidates: &mut packet.candidates.hits,
                progress: &mut progresses[flight.progress],
            };
            flight.stopped = search.proceed();
            if flight.stopped == 0 {
                return false;
            }
            packet.verdict = [verdicts::ACCEPT; LANES];
            let are_boxes = flight.stopped & packet.candidates.hits.of_kind(kinds::BOX) != 0;
            let pick = |group: HitGroup| if are_boxes { group.intersection } else { group.any };
            let entries = hit_entries(&packet.route, &packet.candidates.hits);
            let share = Share { lanes: flight.stopped, ..flight.rays };
            let find = |entry| launch.entries.of_hit(entry, pick);
            if add_jobs(self.jobs, share, (&entries, &mut packet.table_offset), find) {
                return true;
            }
        }
    }

    /// Adds the jobs that end some rays.
    #[inline]
    fn land(&mut self, rays: Share) {
        let entries = &self.launch.entries;
        let packet = self.packets.get(rays.packet);
        let missed = rays.lanes & packet.committed.hits.of_kind(kinds::NONE);
        let hit = rays.lanes & !missed & !with_flag(packet, flags::SKIP_CLOSEST_HIT);
        if missed != 0 {
            let rows = (&packet.route.index, &mut packet.table_offset);
            add_jobs(self.jobs, Share { lanes: missed, ..rays }, rows, |entry| entries.general(Stage::Miss, entry));
        }
        if hit != 0 {
            let rows = (&hit_entries(&packet.route, &packet.committed.hits), &mut packet.table_offset);
            add_jobs(self.jobs, Share { lanes: hit, ..rays }, rows, |entry| {
                entries.of_hit(entry, |group| group.closest)
            });
        }
    }

    /// Runs the callable shaders that `requests` name.
    pub fn call(mut self, requests: &[Share]) -> Result<()> {
        for &calls in requests {
            let packet = self.packets.get(calls.packet);
            let find = |entry| self.launch.entries.general(Stage::Callable, entry);
            add_jobs(self.jobs, calls, (&packet.route.index, &mut packet.table_offset), find);
        }
        self.run_jobs()
    }

    /// Decides on the hits that intersection shaders have reported.
    pub fn judge(mut self, requests: &[Share]) -> Result<()> {
        let launch = self.launch;
        for &reports in requests {
            let packet = self.packets.get(reports.packet);
            let hits = &packet.candidates.hits;
            let range = |lane: usize| packet.rays.t_min[lane]..=packet.committed.hits.t[lane];
            let on_ray = reports.lanes & lanes_where(|lane| range(lane).contains(&hits.t[lane]));
            let doubtful = Share { lanes: on_ray & lanes_where(|lane| hits.is_opaque[lane] == 0), ..reports };
            let rows = (&hit_entries(&packet.route, hits), &mut packet.table_offset);
            add_jobs(self.jobs, doubtful, rows, |entry| launch.entries.of_hit(entry, |group| group.any));
            set_verdict(packet, reports.lanes, verdicts::IGNORE);
            set_verdict(packet, on_ray, verdicts::ACCEPT);
        }
        self.run_jobs()?;
        for &reports in requests {
            let packet = self.packets.get(reports.packet);
            let accepted = reports.lanes & !with_verdict(packet, verdicts::IGNORE);
            let candidates = bytemuck::cast_slice(std::slice::from_ref(&packet.candidates));
            let committed = bytemuck::cast_slice_mut(std::slice::from_mut(&mut packet.committed));
            copy_lanes(committed, &candidates[..found_rows(launch.pipeline.attribute_words)], accepted);
            set_verdict(packet, accepted & with_flag(packet, flags::TERMINATE_ON_FIRST_HIT), verdicts::TERMINATE);
        }
        Ok(())
    }
}
