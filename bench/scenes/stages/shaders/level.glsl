// The level of an edge, from its length on the screen. It is the same from both sides, so patches meet.
float level(vec3 a, vec3 b) {
    const float FOCAL_PIXELS = 1118.0, PIECE_PIXELS = 8.0;
    return clamp(distance(a, b) * FOCAL_PIXELS / (PIECE_PIXELS * distance(0.5 * (a + b), frame.eye)), 1.0, 64.0);
}
