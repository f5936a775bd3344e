//! Whatever the input, a tree fits its size, stays shallow, and has the same bytes on every host.

use super::*;

#[test]
fn the_bytes_depend_on_neither_threads_nor_instructions() {
    let vertices = Buffer::of(&soup(&mut SmallRng::seed_from_u64(1), 70_000));
    for geometry in [vertices.as_triangles(), vertices.geometry(Shape::Boxes, 12, 20_000)] {
        let [mut one, mut many, mut plain] =
            [Crew(1, false), Crew(5, false), Crew(2, true)].map(|crew| build_with(&[geometry], crew));
        assert!(one.bytes() == many.bytes() && one.bytes() == plain.bytes());
    }
}

/// The most nodes on a way down.
fn depth(structure: &mut Buffer) -> usize {
    let size = structure.measure(Property::Size) as usize;
    let words: &[u32] = bytemuck::cast_slice(&structure.bytes()[..size]);
    let nodes = words[words.len() - 56 * words[2] as usize..].as_chunks::<56>().0;
    let mut depths = vec![1; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node[48..].iter().filter(|&&link| link as i32 > 0).for_each(|&link| depths[link as usize] = depths[index] + 1);
    }
    depths.into_iter().max().unwrap()
}

#[test]
fn awkward_inputs_make_shallow_trees_that_lose_nothing() {
    let scaled = |scale: f32, z: f32| wall(z).map(|[x, y, z]| [x * scale, y * scale, z]);
    // Each gives a triangle for an index, and says whether the ray along z meets it.
    let kinds: [&dyn Fn(usize) -> (Triangle, bool); 7] = [
        &|_| (wall(1.0), true),
        &|i| (wall(1.0 + i as f32), true),
        &|i| (scaled(1.6f32.powi(i as i32 % 130 - 65), 1.6f32.powi(i as i32 % 130 - 65)), true),
        &|i| (wall(1.5f32.powi(i as i32 % 160)), true),
        &|i| ([[0.0, 0.0, i as f32]; 3], false),
        &|i| (wall([1.0, f32::NAN, f32::INFINITY, -f32::MAX][i % 4]), i % 4 == 0),
        &|_| ([[f32::NAN; 3]; 3], false),
    ];
    for (number, kind) in kinds.into_iter().enumerate() {
        for count in [0, 1, 8, 9, 16, 65, 130, 3000] {
            let (triangles, met): (Vec<_>, Vec<_>) = (0..count).map(kind).unzip();
            let corners: Vec<_> = triangles.iter().map(|[a, b, c]| [*a, [c[0], b[1], c[2]]]).collect();
            let (mut bottom, mut bounds) = (mesh(&triangles, false), boxes(&corners));
            assert!(depth(&mut bottom).max(depth(&mut bounds)) <= 14);
            let seen = candidates(along_z(&alone(&bottom))).0.len();
            assert_eq!(seen, met.iter().filter(|&&is_met| is_met).count(), "kind {number}, {count} triangles");
            assert!(candidates(along_z(&alone(&bounds))).0.len() >= seen);
        }
    }
}
