//! The execution modes of a workgroup: derivatives among its invocations, and where its lanes meet again.

use crate::running::{each_form_of, run};
use crate::sources::glsl_for;
use gpu_shader::Stage;
use gpu_shader::reader::read;

fn deriving(group: &str, [x, y, z]: [u32; 3]) -> String {
    format!(
        "#extension GL_NV_compute_shader_derivatives : require
        layout(derivative_group_{group}NV, local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
        layout(binding = 0) buffer Results {{ uvec4 results[]; }};
        void main() {{
            uint i = gl_LocalInvocationIndex;
            uvec3 id = gl_LocalInvocationID;
            results[i] = uvec4(dFdxFine(i * i), dFdyFine(i * i), dFdyCoarse(i * i), id.x + 100 * id.y + 10000 * id.z);
        }}"
    )
}

/// `quad` gives the top left invocation of an invocation's quad, and `down` is the distance to the one below.
fn check_derivatives(group: &str, size @ [width, height, depth]: [u32; 3], down: u32, quad: impl Fn(u32) -> u32) {
    let result = |i: u32| {
        let (first, rise) = (quad(i), |from: u32, step: u32| (from + step).pow(2) - from.pow(2));
        let (column, row) = ((i - first) % 2, (i - first) / down);
        let id = i % width + 100 * (i / width % height) + 10000 * (i / width / height);
        [rise(first + row * down, 1), rise(first + column, down), rise(first, down), id]
    };
    let expected: Vec<u32> = (0..width * height * depth).flat_map(result).collect();
    for module in each_form_of(&deriving(group, size)) {
        assert_eq!(run(&module, 1, [vec![0; expected.len()]])[0], expected, "{size:?}");
    }
}

#[test]
fn derivatives_in_quads_span_two_rows_of_a_workgroup() {
    for size @ [width, ..] in [[2, 2, 1], [8, 8, 1], [6, 2, 3], [2, 6, 2], [4, 4, 2]] {
        check_derivatives("quads", size, width, |i| i - i % 2 - i / width % 2 * width);
    }
}

#[test]
fn linear_derivatives_span_four_invocations_in_a_row() {
    [[4, 1, 1], [8, 8, 1], [3, 2, 2]].into_iter().for_each(|size| check_derivatives("linear", size, 2, |i| i & !3));
}

#[test]
fn a_workgroup_that_is_no_whole_number_of_quads_is_refused() {
    for (group, cause) in [("quads", "cut into quads"), ("linear", "cut into lines")] {
        let source = deriving(group, [2, 2, 1]).replace("local_size_x = 2", "local_size_x = 2, local_size_x_id = 0");
        let error = read(&glsl_for("vulkan1.3", "comp", &source), Stage::Compute, "main", &[(0, 3)]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_subgroup_meets_again_while_its_workgroup_is_divided() {
    let source = "#extension GL_EXT_subgroup_uniform_control_flow : require
        #extension GL_KHR_shader_subgroup_ballot : require
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Results { uint results[]; };
        void main() [[subgroup_uniform_control_flow]] {
            uint i = gl_LocalInvocationIndex;
            if (gl_SubgroupID == 0) return;
            for (uint left = results[i] + i; left > 8; left--) {
                if (left % 3 == 0) break;
                results[0] = 1;
            }
            results[i] = subgroupBallot(true).x;
        }";
    for module in each_form_of(source) {
        assert_eq!(run(&module, 1, [vec![0; 16]])[0][8..], [0xff; 8]);
    }
}
