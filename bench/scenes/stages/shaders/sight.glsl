// Whether any of a ball is inside the four sides of the view.
bool is_in_sight(vec3 centre, float radius) {
    mat4 rows = transpose(frame.camera);
    bool inside = true;
    for (int i = 0; i < 4; i++) {
        vec4 plane = rows[3] + (i < 2 ? rows[i] : -rows[i - 2]);
        inside = inside && dot(plane, vec4(centre, 1.0)) > -radius * length(plane.xyz);
    }
    return inside;
}
