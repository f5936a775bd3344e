//! The flags of rays and instances, and what a hit tells.

use super::*;
use gpu_ray::flags::*;
use vk::GeometryInstanceFlagsKHR as Own;

#[test]
fn flags_decide_what_is_culled_and_what_is_opaque() {
    let (none, flip) = (Own::empty(), Own::TRIANGLE_FLIP_FACING);
    // The geometry's opacity, the instance's and the ray's flags; then whether a hit is opaque and faces the ray.
    let rows = [
        (true, none, 0, Some((1, 1))),
        (false, flip, 0, Some((0, 0))),
        (true, none, CULL_FRONT_FACING, None),
        (true, none, CULL_BACK_FACING, Some((1, 1))),
        (true, flip, CULL_BACK_FACING, None),
        (true, Own::TRIANGLE_FACING_CULL_DISABLE, CULL_FRONT_FACING, Some((1, 1))),
        (false, Own::FORCE_OPAQUE, 0, Some((1, 1))),
        (true, Own::FORCE_NO_OPAQUE, 0, Some((0, 1))),
        (true, Own::FORCE_NO_OPAQUE, OPAQUE, Some((1, 1))),
        (true, Own::FORCE_OPAQUE, NO_OPAQUE, Some((0, 1))),
        (false, Own::FORCE_OPAQUE, CULL_OPAQUE, None),
        (false, none, CULL_OPAQUE, Some((0, 1))),
        (false, none, CULL_NO_OPAQUE, None),
        (true, none, SKIP_TRIANGLES, None),
        (true, none, SKIP_BOXES, Some((1, 1))),
    ];
    for row @ (is_opaque, own, flags, expected) in rows {
        let bottom = mesh(&[wall(2.0)], is_opaque);
        let top = scene(&[instance(&bottom, IDENTITY, 0xff << 24, own.as_raw() << 24)]);
        let ray = Ray { flags, ..along_z(&top) };
        let (hit, (seen, committed)) = (closest(ray), candidates(ray));
        assert_eq!((hit.kind != kinds::NONE).then_some((hit.is_opaque, hit.is_front)), expected, "{row:?}");
        assert_eq!(seen.first().unwrap_or(&committed), &hit, "{row:?}");
    }
    let bottom = boxes(&[[[-1.0; 3], [1.0; 3]]]);
    let top = alone(&bottom);
    let count = |flags| candidates(Ray { flags, ..along_z(&top) }).0.len();
    assert_eq!([0, SKIP_TRIANGLES, CULL_BACK_FACING, SKIP_BOXES, CULL_OPAQUE].map(count), [1, 1, 1, 0, 0]);
}

#[test]
fn a_hit_names_its_instance_and_the_first_of_equals_wins() {
    let (far, twins) = (Buffer::of(&[wall(9.0)]), Buffer::of(&[wall(5.0), wall(1.0), wall(1.0)]));
    let bottom = build(&[far.as_triangles(), twins.as_triangles(), twins.as_triangles()]);
    let matrix = [[2.0, 0.0, 0.0, 0.0], [0.0, 2.0, 0.0, 0.0], [0.0, 0.0, 2.0, 1.0]];
    let top = scene(&[1, 2, 6].map(|mask| instance(&bottom, matrix, mask << 24 | (40 + mask), 50 + mask)));
    let ray = Ray { mask: 0x302, ..along_z(&top) };
    let hit = closest(ray);
    assert_eq!((hit.t, hit.barycentrics, hit.instance, hit.geometry, hit.primitive), (3.0, [0.25; 2], 1, 1, 1));
    assert_eq!((hit.custom_index, hit.record_offset), (42, 52));
    let mut walks = walks_of([ray; 8]);
    with_scenes(|scenes| {
        assert_eq!(walks.proceed(scenes, 0xff), 0);
        assert_eq!(scenes.instance(&walks.rays, &walks.committed, 3).object_to_world, matrix);
        assert_eq!(scenes.vertices(&walks.rays, &walks.committed, 3), Some(wall(1.0)));
    });
    // Both ends of a ray are open.
    assert_eq!([closest(Ray { t_max: 3.0, ..ray }).kind, closest(Ray { mask: 8, ..ray }).kind], [kinds::NONE; 2]);
    assert_eq!(closest(Ray { t_min: 3.0, ..ray }).t, 11.0);
}

#[test]
fn the_first_confirmed_hit_can_end_a_walk() {
    let bottom = mesh(&[3.0, 2.0, 1.0].map(wall), false);
    let top = alone(&bottom);
    for (flags, expected) in [(0, 3), (TERMINATE_ON_FIRST_HIT, 1)] {
        let mut walks = walks_of([Ray { flags, ..along_z(&top) }; 8]);
        let mut confirmed = 0;
        while with_scenes(|scenes| walks.proceed(scenes, 0xff)) != 0 {
            walks.confirm(0xff);
            confirmed += 1;
        }
        assert_eq!((confirmed, walks.committed.t), (expected, [4.0 - expected as f32; 8]));
    }
}
