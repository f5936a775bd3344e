//! What shader compilers make of the sources in tilepipe's tests. It is stored, so that the tests run on any machine.
//!
//! A test with a new source fails until it has run once with `TILEPIPE_TEST_REWRITE=1`, which calls the compiler and adds
//! to `modules.bin`. To drop what no test uses, empty that file and run all tests so.
//!
//! The file is little-endian words. Each module follows the CRC-32 and the length of its recipe, and its own length.

use std::collections::HashMap;
use std::io::Write;
use std::process::Command;
use std::sync::{LazyLock, Mutex};

const STORE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/modules.bin");
/// The file that the last command of a recipe writes.
const OUTPUT: &str = "out.spv";

type Key = [u32; 2];

static MODULES: LazyLock<Mutex<HashMap<Key, Vec<u32>>>> = LazyLock::new(|| {
    let words: Vec<u32> =
        bytemuck::pod_collect_to_vec(&std::fs::read(STORE).expect("the store is part of the checkout"));
    let mut modules = HashMap::new();
    let mut rest = &words[..];
    while let Some((&[checksum, recipe_bytes, length], after)) = rest.split_first_chunk() {
        let (module, next) = after.split_at(length as usize);
        modules.insert([checksum, recipe_bytes], module.into());
        rest = next;
    }
    modules.into()
});

fn make(commands: &[String], name: &str, input: &[u8]) -> Vec<u32> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    std::fs::write(folder.path().join(name), input).expect("the folder takes a file");
    for command in commands {
        let words: Vec<_> = command.split_whitespace().collect();
        let run = Command::new(words[0]).args(&words[1..]).current_dir(&folder).output();
        let run = run.unwrap_or_else(|error| panic!("cannot run {command}: {error}"));
        assert!(run.status.success(), "{command}: {}", String::from_utf8_lossy(&[run.stdout, run.stderr].concat()));
    }
    bytemuck::pod_collect_to_vec(&std::fs::read(folder.path().join(OUTPUT)).expect("the commands have written it"))
}

/// What `commands` make of a file called `name` that holds `input`.
fn module(commands: &[String], name: &str, input: &[u8]) -> Vec<u32> {
    let modules = || MODULES.lock().expect("nothing fails under the lock");
    let recipe = [commands.concat().as_bytes(), input].concat();
    let key = [crc32fast::hash(&recipe), recipe.len() as u32];
    if let Some(module) = modules().get(&key) {
        return module.clone();
    }
    assert!(
        std::env::var_os("TILEPIPE_TEST_REWRITE").is_some(),
        "no module is stored for {commands:?} on this source; TILEPIPE_TEST_REWRITE=1 adds it\n{}",
        String::from_utf8_lossy(input)
    );
    let module = make(commands, name, input);
    if modules().insert(key, module.clone()).is_none() {
        let record = [&key[..], &[module.len() as u32], &module].concat();
        let store = std::fs::File::options().append(true).open(STORE);
        store.and_then(|mut store| store.write_all(bytemuck::cast_slice(&record))).expect("the store takes more");
    }
    module
}

/// GLSL, by `glslangValidator` with `options`. `stage` is the ending of such a file, as `frag` is.
pub fn glsl(stage: &str, options: &str, source: &str) -> Vec<u32> {
    let name = format!("shader.{stage}");
    module(&[format!("glslangValidator -V {options} {name} -o {OUTPUT}")], &name, source.as_bytes())
}

/// Assembly, by `spirv-as` with `options`.
pub fn assembly(options: &str, source: &str) -> Vec<u32> {
    module(&[format!("spirv-as {options} in.txt -o {OUTPUT}")], "in.txt", source.as_bytes())
}

/// A module after `spirv-opt -O`.
pub fn optimized(words: &[u32]) -> Vec<u32> {
    module(&[format!("spirv-opt -O in.spv -o {OUTPUT}")], "in.spv", bytemuck::cast_slice(words))
}

/// OpenCL C, by clang with `options`, which name the target.
pub fn opencl(options: &str, source: &str) -> Vec<u32> {
    let commands =
        [format!("clang-15 -w -c -emit-llvm {options} in.cl -o in.bc"), format!("llvm-spirv-15 in.bc -o {OUTPUT}")];
    module(&commands, "in.cl", source.as_bytes())
}
