//! Bad and oversized modules are errors that name their cause.

use crate::sources::wgsl;
use gpu_core::Error;
use gpu_shader::Shader;
use gpu_shader::interface::Stage;
use gpu_shader::ir::validate;
use gpu_shader::reader::{limits, read};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirv::{Capability, ExecutionMode, Op, StorageClass};

/// No module here may make the compiler take more.
const MEMORY_CAP: isize = 256 << 20;

const MAIN: u32 = 1;
const VOID: u32 = 2;
const SIGNATURE: u32 = 3;
const UINT: u32 = 4;
const ONE: u32 = 5;
const BOOL: u32 = 6;
/// The first id that a test may define.
const FREE: u32 = 10;
const BOUND: u32 = 100_000;

/// A compute module, written word by word so that it can be wrong in any way.
struct Module(Vec<u32>);

impl Module {
    fn new() -> Self {
        let mut module = Self(vec![spirv::MAGIC_NUMBER, 0x1_0300, 0, BOUND, 0]);
        module.op(Op::Capability, &[Capability::Shader as u32]).op(Op::MemoryModel, &[0, 1]);
        module.op(Op::EntryPoint, &[5, MAIN, u32::from_le_bytes(*b"main"), 0]);
        module.op(Op::ExecutionMode, &[MAIN, ExecutionMode::LocalSize as u32, 1, 1, 1]);
        module.op(Op::TypeVoid, &[VOID]).op(Op::TypeFunction, &[SIGNATURE, VOID]).op(Op::TypeBool, &[BOOL]);
        module.op(Op::TypeInt, &[UINT, 32, 0]).op(Op::Constant, &[UINT, ONE, 1]);
        module
    }

    fn op(&mut self, op: Op, operands: &[u32]) -> &mut Self {
        self.0.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.0.extend(operands);
        self
    }

    fn begin(&mut self, function: u32) -> &mut Self {
        self.op(Op::Function, &[VOID, function, 0, SIGNATURE]).op(Op::Label, &[BOUND - function])
    }

    fn end(&mut self) -> &mut Self {
        self.op(Op::Return, &[]).op(Op::FunctionEnd, &[])
    }

    /// Declares `FREE`, a variable of `count` words, and starts a `main` that indexes it dynamically.
    fn begin_with_array(&mut self, class: StorageClass, count: u32) -> &mut Self {
        let [length, array, pointer, index, element] = [1, 2, 3, 4, 5].map(|i| FREE + i);
        self.op(Op::Constant, &[UINT, length, count]).op(Op::TypeArray, &[array, UINT, length]);
        self.op(Op::TypePointer, &[pointer, class as u32, array]).op(Op::Variable, &[pointer, FREE, class as u32]);
        self.begin(MAIN).op(Op::IAdd, &[UINT, index, ONE, ONE]).op(Op::AccessChain, &[pointer, element, FREE, index])
    }

    fn read(&self) -> Result<(), Error> {
        let run = || {
            let result = read(&self.0, Stage::Compute, "main", &[]).map(|(ir, interface)| {
                validate(&ir, false).unwrap();
                Shader::from_ir(Stage::Compute, "main", &ir, interface);
            });
            assert!(crate::allocations::peak() < MEMORY_CAP, "{} bytes", crate::allocations::peak());
            result
        };
        let small_stack = std::thread::Builder::new().stack_size(256 << 10);
        std::thread::scope(|scope| small_stack.spawn_scoped(scope, run).unwrap().join().unwrap())
    }

    #[track_caller]
    fn is_invalid(&self, parts: &[&str]) {
        match self.read() {
            Err(Error::Invalid(cause)) if parts.iter().all(|part| cause.contains(part)) => {}
            other => panic!("{other:?} does not name {parts:?}"),
        }
    }

    #[track_caller]
    fn is_unsupported(&self, name: &str) {
        assert_eq!(self.read(), Err(Error::Unsupported(name.into())));
    }
}

#[test]
fn an_error_names_the_instruction_its_place_and_the_cause() {
    let mut module = Module::new();
    let place = format!("OpIAdd at word {}:", module.begin(MAIN).0.len());
    module.op(Op::IAdd, &[UINT, FREE, ONE, 77]).end().is_invalid(&[&place, "%77 is not defined"]);
    Module::new().begin(MAIN).op(Op::IAdd, &[UINT, FREE, ONE]).end().is_invalid(&["OpIAdd", "operand 3 is missing"]);
    Module::new().begin(MAIN).op(Op::Load, &[UINT, FREE, ONE]).end().is_invalid(&["OpLoad", "%5 is no pointer"]);
    Module::new().begin(MAIN).op(Op::Not, &[UINT, ONE, ONE]).end().is_invalid(&["OpNot", "%5 is defined twice"]);
    Module::new().begin(MAIN).op(Op::Not, &[UINT, BOUND, ONE]).end().is_invalid(&["OpNot", "id bound"]);
    Module::new().begin(MAIN).op(Op::Kill, &[]).op(Op::FunctionEnd, &[]).is_invalid(&["OpKill", "Fragment stage"]);
    Module::new().begin(MAIN).op(Op::FunctionCall, &[VOID, FREE, MAIN]).end().is_invalid(&["calls itself"]);
    Module::new().begin(MAIN).op(Op::Branch, &[FREE]).op(Op::FunctionEnd, &[]).is_invalid(&["OpBranch", "no block"]);
    let mut cycle = Module::new();
    cycle.begin(MAIN).op(Op::Branch, &[FREE]).op(Op::Label, &[FREE]).op(Op::Branch, &[FREE]);
    cycle.op(Op::FunctionEnd, &[]).is_invalid(&["OpBranch", "not structured"]);
    Module::new().begin(MAIN).is_invalid(&["OpFunction", "an end"]);
    Module(vec![1, 2, 3, 4, 5]).is_invalid(&["magic number"]);
    let absent = read(&Module::new().begin(MAIN).end().0, Stage::Vertex, "main", &[]).unwrap_err();
    assert_eq!(absent.to_string(), "the module has no Vertex entry point called \"main\"");
}

#[test]
fn what_is_not_offered_is_named() {
    Module::new().op(Op::Capability, &[Capability::Kernel as u32]).is_unsupported("the capability Kernel");
    Module::new().begin(MAIN).op(Op::RetainEvent, &[]).end().is_unsupported("OpRetainEvent");
    let mut module = Module::new();
    module
        .op(Op::ExecutionMode, &[MAIN, ExecutionMode::Quads as u32])
        .is_unsupported("the execution mode Quads in a compute shader");
}

#[test]
fn other_functions_are_not_read() {
    let mut module = Module::new();
    assert_eq!(module.begin(FREE).op(Op::EmitVertex, &[]).end().begin(MAIN).end().read(), Ok(()));
}

#[test]
fn sizes_have_limits() {
    let mut module = Module::new();
    module.0[3] = u32::MAX;
    module.is_invalid(&["id bound", "limit"]);
    module.0.resize(limits::MAX_MODULE_WORDS + 1, 0);
    module.is_invalid(&["limit of 4194304 words"]);
    let wide = [MAIN, ExecutionMode::LocalSize as u32, 1 << 16, 1 << 16, 1];
    Module::new().op(Op::ExecutionMode, &wide).is_invalid(&["limit of 1024 invocations"]);
    assert_eq!(Module::new().begin_with_array(StorageClass::Workgroup, 16384).end().read(), Ok(()));
    Module::new().begin_with_array(StorageClass::Workgroup, 16385).end().is_invalid(&["workgroup memory", "limit"]);
    let private_words = limits::MAX_PRIVATE_BYTES / 4;
    assert_eq!(Module::new().begin_with_array(StorageClass::Private, private_words).end().read(), Ok(()));
    Module::new()
        .begin_with_array(StorageClass::Private, private_words + 1)
        .end()
        .is_invalid(&["private memory", "limit"]);
    Module::new().begin_with_array(StorageClass::Private, u32::MAX).end().is_invalid(&["OpVariable", "limit"]);
}

#[test]
fn calls_that_double_at_each_level_are_refused() {
    let mut module = Module::new();
    for function in FREE..FREE + 60 {
        let call = [VOID, 500, function + 1];
        module.begin(function).op(Op::FunctionCall, &call).op(Op::FunctionCall, &call).end();
    }
    module.begin(FREE + 60).end().begin(MAIN).op(Op::FunctionCall, &[VOID, 500, FREE]).end();
    module.is_invalid(&["inlining passes the limit"]);
}

#[test]
fn values_that_grow_the_code_past_its_limit_are_refused() {
    let (mut module, [array, value]) = (Module::new(), [FREE + 2, FREE + 6]);
    module.begin_with_array(StorageClass::Private, limits::MAX_VALUE_WORDS);
    (value..value + 1000).for_each(|id| _ = module.op(Op::Load, &[array, id, FREE]));
    module.end().is_invalid(&["OpLoad", "inlining passes the limit"]);
}

#[test]
fn deep_nesting_fits_a_small_stack() {
    let selections = |depth: u32| {
        let (mut module, [word, condition]) = (Module::new(), [FREE + 6, FREE + 7]);
        module.begin_with_array(StorageClass::Workgroup, 4).op(Op::Load, &[UINT, word, FREE + 5]);
        module.op(Op::IEqual, &[BOOL, condition, word, ONE]);
        let labels = (0..depth).map(|level| (100 + 2 * level, 101 + 2 * level));
        for (inner, merge) in labels.clone() {
            module.op(Op::SelectionMerge, &[merge, 0]).op(Op::BranchConditional, &[condition, inner, merge]);
            module.op(Op::Label, &[inner]);
        }
        labels.rev().for_each(|(_, merge)| _ = module.op(Op::Branch, &[merge]).op(Op::Label, &[merge]));
        module.end();
        module
    };
    assert_eq!(selections(1023).read(), Ok(()));
    selections(20_000).is_invalid(&["control flow nests past the limit"]);

    let arrays = |depth: u32| {
        let (mut module, class, [pointer, variable, value]) =
            (Module::new(), StorageClass::Workgroup as u32, [7, 8, 9]);
        let outer = (FREE..FREE + depth).fold(UINT, |inner, ty| {
            module.op(Op::TypeArray, &[ty, inner, ONE]);
            ty
        });
        module.op(Op::TypePointer, &[pointer, class, outer]).op(Op::Variable, &[pointer, variable, class]);
        module.begin(MAIN).op(Op::Load, &[outer, value, variable]).end();
        module
    };
    assert_eq!(arrays(limits::MAX_TYPE_DEPTH).read(), Ok(()));
    arrays(20_000).is_invalid(&["OpTypeArray", "types nest past the limit"]);
}

const SEED: &str = "
    struct Item { transform: mat3x3f, weights: array<vec4f, 2>, count: atomic<u32> }
    struct Items { first: u32, all: array<Item> }
    @group(0) @binding(0) var<storage, read_write> items: Items;
    @group(0) @binding(1) var colours: texture_2d_array<f32>;
    @group(0) @binding(2) var depths: texture_depth_cube;
    @group(0) @binding(3) var linear: sampler;
    @group(0) @binding(4) var less: sampler_comparison;
    @group(1) @binding(0) var canvas: texture_storage_2d<rgba8unorm, write>;
    var<workgroup> tile: array<u32, 24>;
    var<private> table: array<f32, 40>;

    fn walk(start: u32, total: ptr<function, f32>) -> u32 {
        for (var i = start; i < arrayLength(&items.all); i++) {
            switch i % 5 {
                case 0, 1: { continue; }
                case 2: { return i; }
                default: { *total += table[i] * determinant(items.all[i].transform); }
            }
            if *total > 3.0 && i > 2 { break; }
        }
        return firstLeadingBit(start);
    }
    @compute @workgroup_size(6, 4) fn compute(@builtin(local_invocation_id) id: vec3u) {
        var total = 0.5;
        tile[id.x] = subgroupExclusiveAdd(walk(id.y, &total)) + subgroupBallot(total > 1.0).x;
        workgroupBarrier();
        atomicMax(&items.all[tile[id.y]].count, pack4x8unorm(items.all[0].weights[id.x]));
        textureStore(canvas, id.xy, vec4f(items.all[1].transform * vec3f(id), modf(total).whole));
    }
    @fragment fn fragment(@location(1) uv: vec2f, @builtin(position) at: vec4f) -> @location(0) vec4f {
        let colour = textureSample(colours, linear, uv, 1, vec2(1, -1)) * textureSampleCompare(depths, less, at.xyz, 0.5);
        if colour.a < fwidth(uv.x) { discard; }
        return mix(colour, textureGather(1, colours, linear, uv, 0), pow(uv.y, at.w)) + textureLoad(colours, vec2i(uv), 0, 0);
    }
    @vertex fn vertex(@builtin(vertex_index) i: u32, @location(0) p: vec3f) -> @builtin(position) vec4f {
        return vec4f(reflect(normalize(p), cross(p, p.zxy)), p[i]);
    }";

const ENTRIES: [(Stage, &str); 3] =
    [(Stage::Compute, "compute"), (Stage::Fragment, "fragment"), (Stage::Vertex, "vertex")];

/// How many entry points are read. Their IR must be valid.
fn accepted(words: &[u32]) -> usize {
    let results = ENTRIES.iter().filter_map(|&(stage, entry)| read(words, stage, entry, &[]).ok());
    results.inspect(|(ir, _)| validate(ir, false).unwrap()).count()
}

#[test]
fn a_truncated_module_loses_its_last_entry_point() {
    let seed = wgsl(SEED);
    assert_eq!(accepted(&seed), ENTRIES.len());
    assert!((0..seed.len()).all(|length| accepted(&seed[..length]) < ENTRIES.len()));
}

#[test]
fn mutated_modules_give_valid_ir_or_an_error() {
    const ROUNDS: usize = 6000;
    let (seed, mut rng) = (wgsl(SEED), SmallRng::seed_from_u64(1));
    let mut survivors = 0;
    for _ in 0..ROUNDS {
        let mut words = seed.clone();
        for _ in 0..rng.random_range(1..4) {
            let at = rng.random_range(0..words.len());
            words[at] = match rng.random_range(0..6) {
                0 => words[at] ^ 1 << rng.random_range(0..32),
                1 => [0, 1, 4, 1 << 31, u32::MAX][rng.random_range(0..5)],
                2 => words[at].wrapping_add_signed(rng.random_range(-3..4)),
                // Another opcode of the same length, or another id.
                _ if words[at] >> 16 != 0 => words[at] & !0xffff | rng.random_range(0..404),
                _ => rng.random_range(0..seed[3]),
            };
        }
        survivors += accepted(&words);
    }
    assert!((ROUNDS / 10..ROUNDS * 5 / 2).contains(&survivors), "{survivors} survivors say little");
}

#[test]
fn what_is_declared_but_never_used_is_accepted() {
    let mut module = Module::new();
    module.op(Op::Capability, &[Capability::FragmentDensityEXT as u32]);
    module.op(Op::ExtInstImport, &[FREE, u32::from_le_bytes(*b"AMD\0")]);
    let mut unused = Module(module.0.clone());
    assert_eq!(unused.begin(MAIN).end().read(), Ok(()));
    module.begin(MAIN).op(Op::ExtInst, &[UINT, FREE + 1, FREE, 1]).end().is_unsupported("the instruction set \"AMD\"");
}
