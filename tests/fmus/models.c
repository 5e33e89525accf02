#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fmus/plant.h"

bool has_trap(const Plant* plant, const char* trap) { return strstr(plant->token, trap) != NULL; }

static void do_nothing(Plant* plant) { (void)plant; }

// x' = (gain u - x) / tau, from x0.

static void derive_lag(Plant* plant) { plant->data.derived = 1 / plant->data.real[kP1]; }

static void start_lag(Plant* plant) {
  double* r = plant->data.real;
  derive_lag(plant);
  r[kState] = r[kP2];
  if (!has_trap(plant, "resource")) return;
  char path[sizeof plant->resources + 20], text[20] = "nan";
  snprintf(path, sizeof path, "%sstart.txt", plant->resources);
  FILE* file = fopen(path, "r");
  if (file != NULL && fgets(text, sizeof text, file) == NULL) text[0] = '\0';
  if (file != NULL) fclose(file);
  r[kState] = strtod(text, NULL);
}

static void evaluate_lag(Plant* plant) {
  double* r = plant->data.real;
  r[kOutput] = r[kState];
  r[kLocal] = shared_gain * r[kP0] * r[kInput] - r[kState];
  r[kRate] = r[kLocal] * plant->data.derived;
  if (has_trap(plant, "history")) r[kRate] -= plant->data.past;
}

static void update_lag(Plant* plant) {
  if (has_trap(plant, "tunable")) derive_lag(plant);
}

// A tank whose siphon opens above `high` and closes below `low`. Nothing shows whether it is open.

static void start_siphon(Plant* plant) { plant->data.derived = plant->data.real[kP1]; }

static void evaluate_siphon(Plant* plant) {
  Data* data = &plant->data;
  double* r = data->real;
  const bool is_blocked = has_trap(plant, "hidden_count") && data->count >= 5;
  r[kRate] = (data->enabled * r[kInput] - r[kP0] * r[kState] - data->open * !is_blocked) / 3;
  r[kOutput] = 2 * r[kState];
  r[kIndicator] = r[kState] - data->derived;
  r[kIndicator + 1] = r[kP2] - r[kState];
  if (!has_trap(plant, "signs")) return;
  for (int i = kIndicator; i < kReals; ++i) r[i] = r[i] > 0 ? 1 : -1;
}

static void update_siphon(Plant* plant) {
  Data* data = &plant->data;
  if (data->real[kIndicator] > 0 && !data->open) ++data->count;
  if (data->real[kIndicator] > 0) data->open = 1;
  if (data->real[kIndicator + 1] > 0) data->open = 0;
}

// A ball with gravity g and restitution e.

static void evaluate_ball(Plant* plant) {
  double* r = plant->data.real;
  r[kRate] = r[kState + 1];
  r[kRate + 1] = -r[kP0];
  r[kIndicator] = has_trap(plant, "signs") ? (r[kState] > 0 ? 1 : -1) : r[kState];
}

static void update_ball(Plant* plant) {
  double* r = plant->data.real;
  if (r[kState] <= 0 && r[kState + 1] < 0) r[kState + 1] *= -r[kP1];
}

// An integrator of its input as it was at the latest multiple of `period`. It ends at `last`.

static void start_sampler(Plant* plant) { plant->data.next_event = plant->data.time; }

static void evaluate_sampler(Plant* plant) { plant->data.real[kRate] = plant->data.real[kOutput]; }

static void update_sampler(Plant* plant) {
  Data* data = &plant->data;
  if (data->time != data->next_event) return;
  data->real[kOutput] = data->real[kInput] + data->time;
  data->next_event += data->real[kP0];
  data->ends = data->time >= data->real[kP1];
}

// A block at rest until a slow sine, its local, passes a threshold. Then it moves at 1.

static void evaluate_stiction(Plant* plant) {
  double* r = plant->data.real;
  r[kLocal] = sin(plant->data.time / 100);
  r[kIndicator] = r[kLocal] > r[kP0] ? 1 : -1;
  r[kRate] = plant->data.open;
}

static void update_stiction(Plant* plant) { plant->data.open = plant->data.real[kIndicator] > 0; }

// x[i]' = -k[i] x[i].

static void evaluate_pair(Plant* plant) {
  double* r = plant->data.real;
  for (int i = 0; i < 2; ++i) r[kRate + i] = -r[kP0 + i] * r[kState + i];
}

const Model* model_named(const char* token) {
  static const Model models[] = {
      {"lag", 1, 0, {2, 5, 0, 1}, start_lag, evaluate_lag, update_lag},
      {"siphon", 1, 2, {0.3, 1.1, 0.9, 1, 1}, start_siphon, evaluate_siphon, update_siphon},
      {"ball", 2, 1, {10, 0.8, 0, 0, 5}, do_nothing, evaluate_ball, update_ball},
      {"sampler", 1, 0, {0.25, 1e9, 0, 1}, start_sampler, evaluate_sampler, update_sampler},
      {"stiction", 1, 1, {0.99}, do_nothing, evaluate_stiction, update_stiction},
      {"pair", 2, 0, {1, 2, 0, 0, 3, 4}, do_nothing, evaluate_pair, do_nothing}};
  for (size_t i = 0; i < sizeof models / sizeof *models; ++i) {
    if (strncmp(token, models[i].name, strlen(models[i].name)) == 0) return &models[i];
  }
  return NULL;
}
