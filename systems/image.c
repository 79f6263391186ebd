#include "systems/image.h"

#include "base/path.h"
#include "confine/child.h"
#include "systems/image_config.h"
#include "systems/registries.h"
#include "systems/results.h"
#include "systems/sources.h"
#include "systems/tools.h"

#define LAYOUT "/in/layout"
#define TAG ":system"
#define ENVIRONMENT_FILE "environment"

static int save_environment(struct error *err)
{
	struct strings environment = { 0 };

	if (image_config_read(LAYOUT, &environment, err) < 0)
		return -1;

	FILE *file = fopen(ENVIRONMENT_FILE, "we");

	LIST_FOR_EACH (variable, &environment)
		if (file)
			answer_add(file, *variable);
	return file && fclose(file) == 0 ? 0 : error_set(err, errno, "save its environment");
}

static int read_environment(struct addition *addition, const char *layout, struct error *err)
{
	struct add_step step = { .job = save_environment };

	step_add_input(&step, LAYOUT, layout);
	if (step_run(addition, &step, err) < 0)
		return -1;
	return variables_read(pool_keep(path_join(addition->output, ENVIRONMENT_FILE)),
			      &addition->environment, err);
}

/* Both programs verify each digest. umoci knows neither zstd nor an index of architectures. */
int image_unpack(struct addition *addition, struct add_step *copy, const char *reference,
		 struct error *err)
{
	const char *skopeo = system_tool_find("skopeo", err);
	const char *umoci = skopeo ? system_tool_find("umoci", err) : NULL;

	if (!umoci)
		return -1;

	/* The host's policy on signatures is in its /etc, and is about registries. */
	const char *const command[] = {
		skopeo,
		copy->has_network ? "--insecure-policy=false" : "--insecure-policy",
		"--tmpdir=" STEP_OUTPUT,
		"copy",
		"--remove-signatures",
		"--dest-compress-format=gzip",
		"--dest-compress-level=1",
		reference,
		"oci:" STEP_OUTPUT TAG,
	};

	copy->command = STRINGS_OF(command);
	if (step_run(addition, copy, err) < 0)
		return -1;

	const char *layout = addition->output;
	struct add_step unpack = { "unpacking the image's layers",
				   WORDS(umoci, "raw", "unpack", "--rootless",
					 "--image=" LAYOUT TAG, STEP_ROOT) };

	step_add_input(&unpack, LAYOUT, layout);
	return read_environment(addition, layout, err) < 0 ? -1 : step_run(addition, &unpack, err);
}

/* The files in which skopeo looks for the user's logins, mirrors and certificates. */
static void add_registry_settings(const struct places *places, struct add_step *step)
{
	const char *runtime = places_variable(places, "XDG_RUNTIME_DIR");
	const char *docker = places_variable(places, "DOCKER_CONFIG")
				     ?: pool_printf("%s/.docker", places->home.path);
	const char *logins = places_variable(places, "REGISTRY_AUTH_FILE")
				     ?: runtime
					? pool_printf("%s/containers/auth.json", runtime)
					: pool_printf("/run/containers/%u/auth.json", getuid());

	/* It looks here for its policy, whatever XDG_CONFIG_HOME says. */
	step_add_input(step, STEP_HOME "/.config/containers",
		       pool_printf("%s/.config/containers", places->home.path));
	step_add_input(step, "/in/config/containers",
		       pool_printf("%s/containers", places_variable(places, "XDG_CONFIG_HOME")));
	POOL_ADD(&step->environment, "XDG_CONFIG_HOME=/in/config");
	step_add_input(step, STEP_HOME "/.docker/config.json",
		       pool_printf("%s/config.json", docker));
	step_add_input(step, "/in/run/containers/auth.json", logins);
	POOL_ADD(&step->environment, "XDG_RUNTIME_DIR=/in/run");
	if (step_add_input(step, "/in/ca.pem", getenv("SSL_CERT_FILE")))
		POOL_ADD(&step->environment, "SSL_CERT_FILE=/in/ca.pem");
}

int source_pull(struct addition *addition, const char *reference, struct error *err)
{
	struct add_step step = { pool_printf("pulling %s", reference), .has_network = true };

	add_registry_settings(addition->places, &step);
	grants_add_registry(&addition->grants, addition->places->home.path,
			    reference + strlen(REGISTRY_PREFIX));
	return image_unpack(addition, &step, reference, err);
}
