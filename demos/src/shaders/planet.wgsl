// A planet of radius 1. `planet.tesc` and `planet.tese` run between `corner` and `paint`.

@id(0) override side: u32;

const SUN = vec3f(-0.70, 0.42, 0.577);
const AIR = vec3f(0.16, 0.38, 0.9);

struct Corner { @builtin(position) unused: vec4f, @location(0) on_cube: vec3f }

// Four vertices make a patch. They stay on the cube, where neighbours have the very same numbers.
@vertex fn corner(@builtin(vertex_index) i: u32) -> Corner {
    let cell = i / 4;
    let face = cell / (side * side);
    let at = vec2f(vec2u(cell % side + (i & 1), cell / side % side + (i >> 1 & 1))) * 2 / f32(side) - 1;
    let front = select(vec3f(at, 1), vec3f(at.yx, -1), face >= 3);
    return Corner(vec4f(0), array(front, front.zxy, front.yzx)[face % 3]);
}

struct Ground { @location(0) world: vec3f, @location(1) normal: vec3f, @location(2) height: f32 }

fn land_color(height: f32, level: f32, latitude: f32) -> vec3f {
    let plants = mix(vec3f(0.05, 0.17, 0.02), vec3f(0.42, 0.3, 0.1), smoothstep(0.1, 0.55, height + 0.3 - latitude));
    let low = mix(vec3f(0.6, 0.5, 0.28), plants, smoothstep(0.0, 0.035, height));
    let rocky = mix(vec3f(0.17, 0.12, 0.09), low, smoothstep(0.72, 0.93, level));
    return mix(rocky, vec3f(0.95), smoothstep(0.5, 0.58, height * level + 0.7 * latitude * latitude * latitude));
}

@fragment fn paint(ground: Ground) -> @location(0) vec4f {
    let up = normalize(ground.world);
    let to_eye = normalize(view.eye - ground.world);
    let is_sea = ground.height < 0;
    let normal = select(normalize(ground.normal), up, is_sea);
    let sea = mix(vec3f(0.03, 0.3, 0.33), vec3f(0.003, 0.025, 0.12), sqrt(saturate(ground.height * -5)));
    let albedo = select(land_color(ground.height, dot(normal, up), abs(up.y)), sea, is_sea);
    let day = smoothstep(-0.12, 0.2, dot(up, SUN));
    let glint = select(0, 0.13 * pow(saturate(dot(up, normalize(to_eye + SUN))), 160), is_sea);
    let sunlight = mix(vec3f(1.5, 0.5, 0.2), vec3f(1.5, 1.4, 1.25), day) * day;
    let lit = (albedo * saturate(dot(normal, SUN)) + glint) * sunlight + albedo * vec3f(0.012, 0.02, 0.045);
    let grazing = 1 - saturate(dot(up, to_eye));
    return vec4f(display(mix(lit, AIR * airlight(up), 0.8 * grazing * grazing * grazing)), 1);
}

fn airlight(up: vec3f) -> f32 {
    return 0.02 + smoothstep(-0.35, 0.6, dot(up, SUN));
}

fn stars(direction: vec3f) -> f32 {
    let at = direction * 110;
    var bits = dot(bitcast<vec3u>(vec3i(floor(at))), vec3u(73856093, 19349663, 83492791));
    bits = (bits ^ (bits >> 15)) * 0x2c1b3c6d;
    let random = unpack4x8unorm((bits ^ (bits >> 13)) * 0x297a2d39);
    let offset = fract(at) - 0.2 - 0.6 * random.xyz;
    return saturate(1 - 60 * dot(offset, offset)) * saturate(random.w * 3 - 2);
}

@fragment fn space(ray: Ray) -> @location(0) vec4f {
    let direction = normalize(ray.direction);
    let nearest = view.eye + direction * max(-dot(view.eye, direction), 0);
    let altitude = length(nearest) - 1;
    let halo = AIR * airlight(normalize(nearest)) * 0.8 * exp2(-38 * max(altitude, 0));
    return vec4f(display(halo + stars(direction) + vec3f(0.0004, 0.0006, 0.002)), 1);
}
