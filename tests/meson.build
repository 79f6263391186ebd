test('pytest', find_program('run'), args: meson.project_build_root(), timeout: 3600)
