//! Walks find what a search through every primitive finds.

use super::*;
use std::collections::BTreeSet;

/// The distance and the two barycentrics in `f64`, by Cramer's rule.
fn solve(ray: &Ray, matrix: &Matrix, triangle: &Triangle) -> [f64; 3] {
    let place = |v: [f32; 3]| {
        matrix.map(|row| (0..3).map(|i| f64::from(row[i]) * f64::from(v[i])).sum::<f64>() + f64::from(row[3]))
    };
    let ([a, b, c], minus) = (triangle.map(place), |p: [f64; 3], q: [f64; 3]| [0, 1, 2].map(|i| p[i] - q[i]));
    let volume = |[p, q, r]: [[f64; 3]; 3]| {
        (0..3).map(|i| p[i] * (q[(i + 1) % 3] * r[(i + 2) % 3] - q[(i + 2) % 3] * r[(i + 1) % 3])).sum::<f64>()
    };
    let columns = [ray.direction.map(|x| -f64::from(x)), minus(b, a), minus(c, a)];
    [0, 1, 2].map(|unknown| {
        let mut replaced = columns;
        replaced[unknown] = minus(ray.origin.map(f64::from), a);
        volume(replaced) / volume(columns)
    })
}

/// How far inside the triangle and the ray a solution lies.
fn margin([t, u, v]: [f64; 3]) -> f64 {
    t.min(u).min(v).min(1.0 - u - v)
}

#[test]
fn random_scenes_agree_with_a_search_through_everything() {
    let mut hits = 0;
    for mut rng in seeds(24) {
        let soups = [1, 9, 300].map(|most| {
            let count = rng.random_range(1..=most);
            soup(&mut rng, count)
        });
        let bottoms = soups.each_ref().map(|soup| mesh(soup, true));
        let placed: Vec<_> =
            (0..rng.random_range(1..20)).map(|_| (rng.random_range(0..3), random_matrix(&mut rng))).collect();
        let [top, sheer] = [0, vk::GeometryInstanceFlagsKHR::FORCE_NO_OPAQUE.as_raw() << 24].map(|flags| {
            scene(&Vec::from_iter(
                placed.iter().map(|&(i, matrix)| instance(&bottoms[i], matrix, 0xff << 24, flags * (i as u32 % 2))),
            ))
        });
        for round in 0..8 {
            // Every other batch is a narrow beam, as a camera makes.
            let first = random_ray(&mut rng, &top);
            let rays = [(); 8].map(|()| match round % 2 {
                0 => random_ray(&mut rng, &top),
                _ => Ray { direction: plus(first.direction, point(&mut rng, 0.03)), ..first },
            });
            let found = with_scenes(|scenes| trace(scenes, rays));
            assert_eq!(found, with_scenes(|scenes| trace(scenes.plain(), rays)));
            // As ray queries, of which some meet candidates, and any may wait while others go on.
            let mut either = || along_z(if rng.random() { &top } else { &sheer }).structure;
            let mut walks = walks_of(rays.map(|ray| Ray { structure: either(), ..ray }));
            while walks.status != [Walks::ENDED; 8] {
                let stopped =
                    with_scenes(|scenes| walks.proceed(scenes, rng.random_range(0..256) | rng.random_range(0..256)));
                walks.confirm(stopped);
            }
            let plainly = |hit: Hit| Hit { is_opaque: 0, ..hit };
            assert_eq!(std::array::from_fn(|lane| plainly(hit_of(&walks.committed, lane))), found.map(plainly));
            // Together, each ray sees the candidates that it sees alone.
            let seeing = rays.map(|ray| Ray { flags: gpu_ray::flags::NO_OPAQUE, ..ray });
            let mut walks = walks_of(seeing);
            let mut seen = [(); 8].map(|()| Vec::new());
            while let stopped @ 1.. = with_scenes(|scenes| walks.proceed(scenes, 0xff)) {
                each(stopped).for_each(|lane| seen[lane].push(hit_of(&walks.candidates, lane)));
            }
            let in_order = |mut hits: Vec<Hit>| {
                hits.sort_by_key(|hit| (hit.instance, hit.primitive));
                hits
            };
            assert_eq!(seen.map(in_order), seeing.map(|ray| in_order(candidates(ray).0)));
            for (ray, hit) in rays.into_iter().zip(found) {
                let all = || placed.iter().flat_map(|(i, matrix)| soups[*i].iter().map(|one| solve(&ray, matrix, one)));
                let sure = all().filter(|&one| margin(one) > 1e-3).map(|one| one[0]).fold(1e30, f64::min);
                assert!(f64::from(hit.t) <= sure * 1.001 + 1e-4, "{hit:?} is behind {sure}");
                if hit.kind == kinds::TRIANGLE {
                    let (mesh, matrix) = &placed[hit.instance as usize];
                    let exact = solve(&ray, matrix, &soups[*mesh][hit.primitive as usize]);
                    let own = [hit.t, hit.barycentrics[0], hit.barycentrics[1]];
                    assert!((0..3).all(|i| (exact[i] - f64::from(own[i])).abs() < 1e-2), "{hit:?} is not {exact:?}");
                    hits += 1;
                }
                assert_eq!(candidates(ray), (Vec::new(), hit));
                let (seen, _) = candidates(Ray { flags: gpu_ray::flags::NO_OPAQUE, ..ray });
                let distinct: BTreeSet<_> = seen.iter().map(|hit| (hit.instance, hit.primitive)).collect();
                let count = |least: f64| all().filter(|&one| margin(one) > least).count();
                assert!(distinct.len() == seen.len() && (count(1e-3)..=count(-1e-3)).contains(&seen.len()));
            }
        }
    }
    assert!(hits > 0);
}

#[test]
fn the_tree_hides_no_triangle_from_a_ray_through_its_corner() {
    for mut rng in seeds(6) {
        let shift = point(&mut rng, 100.0);
        let triangles: Vec<_> = soup(&mut rng, 64).into_iter().map(|one| one.map(|v| plus(v, shift))).collect();
        // So few triangles are tested with no box before them.
        let leaves: Vec<_> = triangles.chunks(8).map(|leaf| mesh(leaf, true)).collect();
        let (tops, whole) = (Vec::from_iter(leaves.iter().map(alone)), mesh(&triangles, true));
        let top = alone(&whole);
        for corner in triangles.as_flattened() {
            let origin = plus(shift, point(&mut rng, 30.0));
            let toward = |top| closest(ray(top, origin, plus(*corner, origin.map(|x| -x)))).t;
            assert_eq!(toward(&top), tops.iter().map(toward).fold(f32::MAX, f32::min));
        }
    }
}

#[test]
fn a_ray_through_a_shared_edge_or_vertex_meets_exactly_one_triangle() {
    const SIDE: usize = 12;
    for (index, mut rng) in seeds(8).enumerate() {
        let jitter = if index % 2 == 0 { f32::MIN_POSITIVE } else { 0.2 };
        let grid = [(); SIDE].map(|()| [(); SIDE].map(|()| point(&mut rng, jitter)));
        let at = |x: usize, y: usize| plus(grid[y][x], [x as f32, y as f32, 5.0]);
        let cells = (0..SIDE - 1).flat_map(|y| (0..SIDE - 1).map(move |x| (x, y)));
        // The two halves of a cell wind in opposite ways.
        let halves = |(x, y)| [[at(x, y), at(x + 1, y), at(x, y + 1)], [at(x + 1, y + 1), at(x + 1, y), at(x, y + 1)]];
        let bottom = mesh(&Vec::from_iter(cells.clone().flat_map(halves)), false);
        let top = alone(&bottom);
        for (x, y) in cells.filter(|&(x, y)| x > 0 && y > 0) {
            for (p, q) in [(at(x, y), at(x, y)), (at(x, y), at(x + 1, y)), (at(x + 1, y), at(x, y + 1))] {
                let target = plus(p, q).map(|sum| sum / 2.0);
                for back in [[0.0, 0.0, -4.0], [1.0, -0.5, 4.0], plus(point(&mut rng, 1.0), [0.0, 0.0, -9.0])] {
                    let ray = ray(&top, plus(target, back), back.map(|x| -x));
                    assert_eq!(candidates(ray).0.len(), 1, "{ray:?}");
                }
            }
        }
    }
}

#[test]
fn every_box_on_a_ray_is_reported_once() {
    for mut rng in seeds(8) {
        let corners: Vec<_> = (0..200).map(|_| point(&mut rng, 1.0)).map(|p| [p, plus(p, [0.3, 0.2, 0.0])]).collect();
        let bottom = boxes(&corners);
        let top = alone(&bottom);
        for _ in 0..20 {
            let ray = random_ray(&mut rng, &top);
            let meets = |[least, greatest]: [[f32; 3]; 2], slack: f32| {
                let t = (least[2] - ray.origin[2]) / ray.direction[2];
                t > -slack
                    && (0..2).all(|i| {
                        (least[i] - slack..greatest[i] + slack).contains(&(ray.origin[i] + t * ray.direction[i]))
                    })
            };
            let seen: Vec<_> = candidates(ray).0.iter().map(|hit| hit.primitive as usize).collect();
            for (index, &one) in corners.iter().enumerate() {
                let times = seen.iter().filter(|&&primitive| primitive == index).count();
                assert!((meets(one, -1e-3).into()..=meets(one, 1e-3).into()).contains(&times));
            }
        }
    }
}

#[test]
fn a_generated_hit_shortens_the_ray() {
    let bottom = boxes(&[7.0, 1.0, 4.0].map(|z| [[0.0, 0.0, z], [1.0, 1.0, z + 1.0]]));
    let top = alone(&bottom);
    let mut walks = walks_of([along_z(&top); 8]);
    with_scenes(|scenes| {
        assert_eq!(next_candidate(&mut walks, scenes).unwrap().primitive, 1);
        assert_eq!(walks.generate(1, &[-1.0; 8]), 0);
        assert!(next_candidate(&mut walks, scenes).is_some());
        assert_eq!([4.5, 4.6].map(|t| walks.generate(1, &[t; 8])), [1, 0]);
        assert_eq!([(); 2].map(|()| next_candidate(&mut walks, scenes)), [None; 2]);
    });
    let hit = hit_of(&walks.committed, 0);
    assert_eq!((hit.kind, hit.primitive, hit.t), (kinds::BOX, 2, 4.5));
}
