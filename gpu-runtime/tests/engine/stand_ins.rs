//! Passes with more samples than their attachments have.

use crate::harness::*;
use gpu_raster::{Attachment, Pass};

const SIZE: [u32; 2] = [200, 70];
const BACKGROUND: [f32; 4] = [0.5, 0.25, 0.75, 1.0];

/// Draws that leave the last tiles alone, with a flush after each.
fn steps() -> Vec<Step> {
    let mut rng = seeded(5);
    let mut corner =
        |_| vertex(SIZE, [rng.random_range(0.0..120.0), rng.random_range(0.0..70.0)], rng.random(), rng.random());
    let mut call =
        |_| Call::new(&Shaders::flat(), SIZE, &from_fn::<_, 12, _>(&mut corner)).depth_tested(vk::CompareOp::LESS);
    (0..4).map(&mut call).flat_map(|call| [call.into(), Step::Flush]).collect()
}

#[test]
fn the_result_is_that_of_a_resolve_wherever_rounds_end() {
    let by_minimum = |attachment| Attachment { resolve_mode: vk::ResolveModeFlags::MIN, ..attachment };
    let [color, depth] = [RGBA32F, D32].map(|format| Image::new(format, SIZE, 1));
    let [many_colors, many_depths] = [RGBA32F, D32].map(|format| Image::new(format, SIZE, 4));
    let resolved = Attachment { resolve: Some(color.surface()), ..many_colors.cleared(BACKGROUND) };
    let least = by_minimum(Attachment { resolve: Some(depth.surface()), ..many_depths.cleared([0.75; 4]) });
    Gpu::new().render(&pass(&[resolved], Some(least), None), steps());
    for (is_cleared, flushes) in [(false, false), (false, true), (true, false), (true, true)] {
        let own_color = Image::filled(RGBA32F, SIZE, &vec![if is_cleared { [9.0; 4] } else { BACKGROUND }; 200 * 70]);
        let own_depth = Image::filled(D32, SIZE, &vec![0.75f32; 200 * 70]);
        let first = if is_cleared { own_color.cleared(BACKGROUND) } else { own_color.kept() };
        let single = Pass { samples: Some(4), ..pass(&[first], Some(by_minimum(own_depth.kept())), None) };
        Gpu::new().render(&single, steps().into_iter().filter(|step| flushes || !matches!(step, Step::Flush)));
        assert_same(&own_color.read::<u32>(), &color.read(), format!("{is_cleared}, {flushes}"));
        assert_same(&own_depth.read::<u32>(), &depth.read(), format!("depth, {is_cleared}, {flushes}"));
    }
}
