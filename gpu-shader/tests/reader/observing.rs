//! What an observer is told of prints and of bad accesses.

use crate::common::{every_way, run_with};
use crate::sources::{glsl, glsl_with};
use gpu_shader::observe::Observer;
use gpu_shader::reader::Bounds;
use gpu_shader::{Shader, Stage};
use std::sync::{Arc, Mutex};

fn observed(module: &[u32], checks: bool) -> (Shader, Arc<Mutex<Vec<String>>>) {
    let told = Arc::new(Mutex::new(Vec::new()));
    let list = told.clone();
    let observer = Observer { checks, sink: Arc::new(move |finding| list.lock().unwrap().push(finding.to_string())) };
    (Shader::observed(module, Stage::Compute, "main", &[], Bounds::Safe, &observer).unwrap(), told)
}

/// Two workgroups tell just this in every way, and leave the buffers as they do unobserved.
fn tells(module: &[u32], checks: bool, expected: &[&str]) {
    let (plain, buffers) =
        (Shader::from_spirv(module, Stage::Compute, "main", &[]).unwrap(), [vec![7; 12], vec![5], vec![]]);
    for options in every_way() {
        let (shader, told) = observed(module, checks);
        assert_eq!(run_with(&options, &shader, &buffers, &[], 2), run_with(&options, &plain, &buffers, &[], 2));
        assert_eq!(*told.lock().unwrap(), expected, "{options:?}");
    }
}

#[test]
fn each_active_lane_prints() {
    let source = r#"
        #extension GL_EXT_debug_printf : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = 3) in;
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i % 4 == 1) debugPrintfEXT("%03u%% %d %.2v2f %lx %f %s", i, -int(i), vec2(i, 0.5), uint64_t(i) << 32, double(i));
        }"#;
    let lines = ["001% -1 1.00, 0.50 100000000 1.000000 %s", "005% -5 5.00, 0.50 500000000 5.000000 %s"];
    tells(&glsl("comp", source), false, &lines);
}

#[test]
fn the_first_bad_access_of_each_instruction_names_its_line() {
    let source = "layout(local_size_x = 8) in;
        layout(binding = 0) buffer Words { uint words[]; } data;
        layout(binding = 1) buffer Others { uint word; } others[2];
        shared uint table[20];
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (i < 12) data.words[i] = 1;
            data.words[i] += 0;
            if (i == 9) atomicAdd(table[i + 11], 1);
            if (i == 10) others[1].word = 1;
            if (i == 11) table[0] = others[i].word;
        }";
    let expected = [
        (9, "load of 4 bytes at index 12 (offset 48) is outside a buffer of 48 bytes: \"data\" (set 0, binding 0)", 12),
        (
            9,
            "store of 4 bytes at index 12 (offset 48) is outside a buffer of 48 bytes: \"data\" (set 0, binding 0)",
            12,
        ),
        (10, "atomic at index 20 is outside 20 elements: \"table\"", 9),
        (11, "descriptor 1 is null or was never written: \"others\" (set 0, binding 1)", 10),
        (12, "index 11 is outside 2 descriptors: \"others\" (set 0, binding 1)", 11),
    ];
    let lines = expected.map(|(line, text, i)| {
        format!("shader.comp:{line}: {text}, in compute shader \"main\", invocation [{i}, 0, 0]")
    });
    tells(&glsl_with(&["-g"], "comp", source), true, &lines.each_ref().map(String::as_str));
}

#[test]
fn a_wild_address_is_found() {
    let source = "#extension GL_EXT_buffer_reference_uvec2 : require
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Far { uint word; };
        void main() { uvec2 at = uvec2(16, 0); Far(at).word = 1; }";
    let line = "store of 4 bytes at the device address 0x10 is in no buffer, \
        in compute shader \"main\", invocation [0, 0, 0]";
    tells(&glsl("comp", source), true, &[line]);
}

#[test]
fn lines_also_come_from_non_semantic_information() {
    let source = "layout(binding = 1) buffer Small { uint first; uint second; };
        void main() {
            second = 1;
        }";
    let line = "shader.comp:4: store of 4 bytes at offset 4 is outside a buffer of 4 bytes: \"Small\" (set 0, binding 1), \
        in compute shader \"main\", invocation [0, 0, 0]";
    tells(&glsl_with(&["-gV"], "comp", source), true, &[line]);
}

#[test]
fn a_shader_with_nothing_to_tell_is_unchanged() {
    let module =
        glsl("comp", "layout(binding = 0) buffer B { uint words[]; }; void main() { words[words[0] + 9] = 1; }");
    assert_eq!(observed(&module, false).0, Shader::from_spirv(&module, Stage::Compute, "main", &[]).unwrap());
    tells(&module, false, &[]);
}
