//! Damaged structures and walks harm nothing, and all work on them ends.

use super::*;

/// Between the structure and the end of its memory. Nothing may change it.
const FENCE: [u8; 4096] = [0xa5; _];

fn fenced(size: u64) -> Buffer {
    let mut buffer = Buffer::at_start_of(Allocation::new(size + FENCE.len() as u64).unwrap(), size);
    buffer.bytes()[size as usize..].copy_from_slice(&FENCE);
    buffer
}

fn damage(rng: &mut SmallRng, bytes: &mut [u8]) {
    let words: &mut [u32] = bytemuck::cast_slice_mut(bytes);
    for _ in 0..1 << rng.random_range(0..9) {
        let reach = if rng.random_ratio(1, 100) { 16 } else { words.len() };
        let place = rng.random_range(0..reach);
        let others = [words[rng.random_range(0..words.len())], words[place] ^ 1 << rng.random_range(0..32)];
        let wild = [
            rng.random(),
            rng.random_range(0..8),
            1 << 31 | rng.random_range(0..8) << 28 | rng.random_range(0..310),
            u32::MAX,
        ];
        words[place] = [&wild[..], &others].concat()[rng.random_range(0..6)];
    }
}

fn walk_through(rng: &mut SmallRng, top: &Buffer) {
    let first = random_ray(rng, top);
    with_scenes(|scenes| {
        trace(scenes, [(); 8].map(|()| random_ray(rng, top)));
        trace(scenes, [(); 8].map(|()| Ray { direction: plus(first.direction, point(rng, 0.01)), ..first }));
        let mut walks = walks_of([Ray { flags: gpu_ray::flags::NO_OPAQUE, ..first }; 8]);
        for step in 0.. {
            if walks.proceed(scenes, 0xff) == 0 {
                break;
            }
            scenes.instance(&walks.rays, &walks.candidates, 0);
            scenes.vertices(&walks.rays, &walks.candidates, 0);
            if step == 2 {
                damage(rng, &mut bytemuck::bytes_of_mut(&mut *walks)[size_of::<RayLanes>()..1400]);
            }
        }
    });
}

#[test]
fn damaged_trees_are_walked_updated_copied_and_serialized() {
    for mut rng in seeds(150) {
        let vertices = Buffer::of(&soup(&mut rng, 300));
        let bottom_input = [vertices.as_triangles(), vertices.geometry(Shape::Boxes, 12, 300)][rng.random_range(0..2)];
        let mut bottom = fenced(bottom_input.shape.kind().max_size(300));
        run(&[bottom_input], None, &bottom, Crew(1, false)).unwrap();
        let instances = Buffer::of(&[(); 12].map(|()| instance(&bottom, random_matrix(&mut rng), 0xff << 24, 0)));
        let (top_input, mut top) = (instances.geometry(Shape::Instances, 64, 12), fenced(Kind::Instances.max_size(12)));
        run(&[top_input], None, &top, Crew(1, false)).unwrap();
        for structure in [&mut bottom, &mut top] {
            let size = structure.measure(Property::Size) as usize;
            damage(&mut rng, &mut structure.bytes()[..size]);
        }
        walk_through(&mut rng, &top);
        let mut copy = fenced(rng.random_range(0..2000) * 8);
        for (structure, input) in [(&bottom, bottom_input), (&top, top_input)] {
            transfer(Transfer::Copy(structure.room(), copy.room())).unwrap();
            let mut bytes = serialized(structure);
            damage(&mut rng, &mut bytes.bytes()[32..]);
            transfer(Transfer::Deserialize(bytes.place(), copy.room())).unwrap();
            walk_through(&mut rng, &copy);
            run(&[input], Some(structure), structure, Crew(2, false)).unwrap();
        }
        walk_through(&mut rng, &top);
        assert!([&mut bottom, &mut top, &mut copy].into_iter().all(|buffer| buffer.bytes().ends_with(&FENCE)));
    }
}

#[test]
fn a_cycle_ends_and_so_does_a_stopped_walk() {
    let mut bottom = mesh(&[wall(1.0); 100], true);
    let top = alone(&bottom);
    let stop = AtomicBool::new(true);
    // SAFETY: the buffers are live.
    assert_eq!(trace(unsafe { Scenes::new(&DIRECTORY, &stop) }, [along_z(&top); 8])[0].kind, kinds::NONE);
    assert_eq!(closest(along_z(&top)).kind, kinds::TRIANGLE);
    let root = (64 + 44 * 100 + 32usize).next_multiple_of(64);
    bottom.bytes()[root + 192..][..32].fill(0);
    assert_eq!([closest(along_z(&top)).kind, candidates(along_z(&top)).1.kind], [kinds::NONE; 2]);
}

#[test]
fn rays_that_are_no_rays_miss() {
    let bottom = mesh(&[wall(1.0); 20], true);
    let (top, nan) = (alone(&bottom), f32::NAN);
    let sound = along_z(&top);
    let wild = [
        Ray { origin: [nan; 3], ..sound },
        Ray { direction: [0.0; 3], ..sound },
        Ray { direction: [0.0, 0.0, f32::INFINITY], ..sound },
        Ray { t_max: nan, ..sound },
        Ray { t_min: 2.0, t_max: 0.5, ..sound },
        Ray { structure: [0; 2], ..sound },
        Ray { structure: [1, sound.structure[1]], ..sound },
        along_z(&bottom),
    ];
    assert_eq!(wild.map(|ray| closest(ray).kind), [kinds::NONE; 8]);
}
