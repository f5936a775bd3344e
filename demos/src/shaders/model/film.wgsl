// The colours of a thin film, by the model of Belcour and Barla (2017), which glTF names.

// Their fit of the eye's response as bell curves over the wave number: two for X, and one each for Y and Z.
const WAVES_PER_MICRON = vec4f(1.681, 2.2399, 1.7953, 2.2084);
const SPREADS = vec4f(4.3278e-3, 4.5282e-3, 9.3046e-3, 6.6121e-3);
const CURVES_TO_RGB = mat4x3f(
    vec3f(3.2405, -0.9693, 0.0556) * 0.8466,
    vec3f(3.2405, -0.9693, 0.0556) * 0.1539,
    vec3f(-1.5371, 1.8760, -0.2040),
    vec3f(-0.4985, 0.0416, 1.0572),
);

// The reflectance head on, between two indices of refraction.
fn head_on(outer: vec3f, inner: vec3f) -> vec3f {
    let amplitude = (inner - outer) / (inner + outer);
    return amplitude * amplitude;
}

// The colour of two waves, one of which has gone `microns` further.
fn interference(microns: f32) -> vec3f {
    let phase = 2 * PI * microns;
    return CURVES_TO_RGB * (cos(phase * WAVES_PER_MICRON) * exp(-phase * phase * SPREADS));
}

// The reflectance of a film on a base whose own reflectance head on is `base`.
fn film_reflectance(film_ior: f32, nanometres: f32, facing: f32, base: vec3f) -> vec3f {
    // A film of no thickness is air.
    let ior = mix(1, max(film_ior, 1), smoothstep(0, 0.03, nanometres));
    let inside = sqrt(1 - (1 - facing * facing) / (ior * ior));
    let root = sqrt(clamp(base, vec3f(0), vec3f(0.9999)));
    let base_ior = (1 + root) / (1 - root);
    let top = mix(head_on(vec3f(1), vec3f(ior)), vec3f(1), grazing(facing));
    let bottom = mix(head_on(vec3f(ior), base_ior), vec3f(1), grazing(inside));

    // This is Airy's sum over the bounces within the film, of which the first two interfere.
    let bounce = clamp(top * bottom, vec3f(1e-5), vec3f(0.9999));
    let through = (1 - top) * (1 - top) * bottom / (1 - bounce);
    let microns = 2e-3 * ior * nanometres * inside;
    // Only a reflection from a denser base turns the wave over.
    let first = select(vec3f(-1), vec3f(1), base_ior < vec3f(ior)) * sqrt(bounce) * interference(microns);
    let second = bounce * interference(2 * microns);
    return saturate(top + through + 2 * (through - (1 - top)) * (first + second));
}
