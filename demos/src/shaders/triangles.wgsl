// A rippling field of knots.

@id(0) override side: u32;

struct Point { @builtin(position) clip: vec4f, @location(0) color: vec3f }

fn tumble(v: vec3f, turn: vec2f) -> vec3f {
    return vec3f(v.x * turn.x + v.z * turn.y, v.y, v.z * turn.x - v.x * turn.y);
}

@vertex fn place(@location(0) position: vec3f, @location(1) normal: vec3f, @builtin(instance_index) i: u32) -> Point {
    let cell = vec2f(vec2u(i % side, i / side)) - f32(side - 1) / 2;
    let phase = length(cell) * 0.7 - view.seconds * 1.5;
    let turn = vec2f(cos(phase), sin(phase));
    let world = tumble(position, turn) + vec3f(cell.x, 0.5 * turn.y, cell.y) * 2.4;
    let facing = tumble(normal, turn);
    let light = 0.08 + 0.06 * facing.y + 1.3 * saturate(dot(facing, vec3f(-0.4, 0.75, 0.53)));
    let albedo = palette(length(cell) * 0.06);
    return Point(view.to_clip * vec4f(world, 1), display(albedo * albedo * light));
}

@fragment fn paint(point: Point) -> @location(0) vec4f {
    return vec4f(point.color, 1);
}
