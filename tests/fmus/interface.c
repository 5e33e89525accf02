// The functions of FMI 2 and 3, which hold their caller to the standard's state machine.

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fmus/plant.h"

#define ALSO(name, original) extern __typeof__(original)(name) __attribute__((alias(#original)))

typedef const unsigned* References;
typedef struct {
  void (*logger)(void*, const char*, int, const char*, const char*, ...);
} Callbacks;
typedef struct {
  int again, terminates, nominals_changed, states_changed, has_next;
  double next;
} EventInfo;

static int made;
double shared_gain;
static void* volatile leaked;

static int complain(const Plant* plant, const char* message) {
  if (plant->log_2 != NULL) plant->log_2(NULL, "plant", kError, "error", "%s", message);
  if (plant->log_3 != NULL) plant->log_3(NULL, kError, "error", message);
  return kError;
}

static void make_new(Plant* plant) {
  plant->data = (Data){.next_event = HUGE_VAL, .enabled = 1};
  memcpy(plant->data.real, plant->model->starts, sizeof plant->data.real);
  plant->is_evaluated = false;
}

static Plant* instantiate(const char* token, const char* resources) {
  Plant* plant = calloc(1, sizeof *plant);
  snprintf(plant->token, sizeof plant->token, "%s", token);
  snprintf(plant->resources, sizeof plant->resources, "%s", resources);
  plant->model = model_named(token);
  make_new(plant);
  shared_gain = 1;
  pthread_key_t key = 0;
  if (has_trap(plant, "takes_keys") && pthread_key_create(&key, NULL) != 0) abort();
  if (has_trap(plant, "few_instances") && ++made > 1000) abort();
  if (has_trap(plant, "single") && ++made > 1) abort();
  return plant;
}

Plant* fmi2Instantiate(const char* name, int type, const char* guid, const char* uri,
                       const Callbacks* callbacks, int visible, int logging) {
  (void)name, (void)type, (void)visible, (void)logging;
  char path[1000] = "";
  size_t length = 0;
  for (const char* c = uri + strlen("file://"); *c != '\0' && *c != ' '; ++c) {
    path[length++] = *c;
    if (*c != '%') continue;
    const char digits[] = {c[1], c[2], '\0'};
    path[length - 1] = (char)strtol(digits, NULL, 16);
    c += 2;
  }
  path[length] = '/';
  Plant* plant = instantiate(guid, path);
  plant->log_2 = callbacks->logger;
  return plant;
}

Plant* fmi3InstantiateModelExchange(const char* name, const char* token, const char* path,
                                    bool visible, bool logging, void* environment,
                                    void (*log)(void*, int, const char*, const char*)) {
  (void)name, (void)visible, (void)logging, (void)environment;
  Plant* plant = instantiate(token, path);
  plant->log_3 = log;
  return plant;
}

Plant* fmi3InstantiateCoSimulation(const char* name, const char* token, const char* path) {
  (void)name;
  return instantiate(token, path);
}

void fmi2FreeInstance(Plant* plant) {
  shared_gain = 0;  // As OpenModelica frees what its instances share.
  free(plant);
}

int fmi2Reset(Plant* plant) {
  if (has_trap(plant, "reset_crashes")) abort();
  make_new(plant);
  return kOk;
}

int fmi2SetupExperiment(Plant* plant, int has_tolerance, double tolerance, double start) {
  (void)has_tolerance, (void)tolerance;
  plant->data.time = start;
  return kOk;
}

static int enter(Plant* plant, enum Mode from, enum Mode to) {
  if (plant->data.mode != from) return complain(plant, "called out of order");
  plant->data.mode = to;
  return kOk;
}

int fmi2EnterInitializationMode(Plant* plant) { return enter(plant, kInstantiated, kInitializing); }

int fmi3EnterInitializationMode(Plant* plant, bool has_tolerance, double tolerance, double start) {
  fmi2SetupExperiment(plant, has_tolerance, tolerance, start);
  return fmi2EnterInitializationMode(plant);
}

int fmi2ExitInitializationMode(Plant* plant) {
  if (has_trap(plant, "start_crashes")) abort();
  if (has_trap(plant, "start_fails")) return complain(plant, "no licence was found");
  if (has_trap(plant, "prints")) printf("hello from the model\n");
  if (has_trap(plant, "leaks")) leaked = malloc(5000);
  if (has_trap(plant, "beyond_reach")) leaked = aligned_alloc(64, 6400);
  plant->model->initialise(plant);
  return enter(plant, kInitializing, kAtEvent);
}

int fmi2EnterEventMode(Plant* plant) { return enter(plant, kContinuous, kAtEvent); }
int fmi2EnterContinuousTimeMode(Plant* plant) { return enter(plant, kAtEvent, kContinuous); }

static int evaluate(Plant* plant) {
  if (!plant->is_evaluated) plant->model->evaluate(plant);
  plant->is_evaluated = true;
  const bool fails = has_trap(plant, "asserts") && plant->data.real[kState] > 1.5;
  return fails ? complain(plant, "x is above 1.5") : kOk;
}

int fmi2NewDiscreteStates(Plant* plant, EventInfo* info) {
  plant->model->evaluate(plant);
  plant->model->update(plant);
  plant->is_evaluated = false;
  const Data* data = &plant->data;
  *info = (EventInfo){0, data->ends, 0, 1, isfinite(data->next_event), data->next_event};
  return enter(plant, kAtEvent, kAtEvent);
}

int fmi3UpdateDiscreteStates(Plant* plant, bool* again, bool* terminates, bool* nominals_changed,
                             bool* states_changed, bool* has_next, double* next) {
  EventInfo info;
  const int status = fmi2NewDiscreteStates(plant, &info);
  *again = *nominals_changed = false;
  *states_changed = true;
  *terminates = info.terminates;
  *has_next = info.has_next;
  *next = info.next;
  return status;
}

int fmi2SetTime(Plant* plant, double time) {
  plant->data.time = time;
  plant->is_evaluated = false;
  return kOk;
}

int fmi2SetContinuousStates(Plant* plant, const double* states, size_t count) {
  if (count != plant->model->states) return complain(plant, "a wrong number of states");
  memcpy(plant->data.real + kState, states, count * sizeof *states);
  plant->is_evaluated = false;
  return enter(plant, kContinuous, kContinuous);
}

int fmi2GetContinuousStates(Plant* plant, double* states, size_t count) {
  memcpy(states, plant->data.real + kState, count * sizeof *states);
  return kOk;
}

int fmi2GetDerivatives(Plant* plant, double* rates, size_t count) {
  const double output = plant->data.real[kOutput], local = plant->data.real[kLocal];
  const int status = evaluate(plant);
  memcpy(rates, plant->data.real + kRate, count * sizeof *rates);
  if (has_trap(plant, "rates_only")) {
    plant->data.real[kOutput] = output;
    plant->data.real[kLocal] = local;
  }
  return status;
}

int fmi2GetEventIndicators(Plant* plant, double* indicators, size_t count) {
  if (count != plant->model->indicators) return complain(plant, "a wrong number of indicators");
  const int status = evaluate(plant);
  memcpy(indicators, plant->data.real + kIndicator, count * sizeof *indicators);
  return status;
}

int fmi2CompletedIntegratorStep(Plant* plant, int unused, int* wants_event, int* terminates) {
  (void)unused;
  plant->data.past = fmax(plant->data.past, plant->data.real[kState] / 10);
  *wants_event = *terminates = 0;
  return enter(plant, kContinuous, kContinuous);
}

int fmi3CompletedIntegratorStep(Plant* plant, bool unused, bool* wants_event, bool* terminates) {
  int ignored = 0;
  *wants_event = *terminates = false;
  return fmi2CompletedIntegratorStep(plant, unused, &ignored, &ignored);
}

// Euler's method, so that the communication step shows in the result.
int fmi2DoStep(Plant* plant, double from, double length) {
  if (fabs(from - plant->data.time) > 1e-9) return complain(plant, "a step from another time");
  const int status = evaluate(plant);
  plant->data.real[kState] += length * plant->data.real[kRate];
  fmi2SetTime(plant, from + length);
  return status;
}

int fmi2GetReal(Plant* plant, References references, size_t count, double* values) {
  const int status = evaluate(plant);
  for (size_t i = 0; i < count; ++i) {
    *values++ = plant->data.real[references[i] % kArray];
    if (references[i] / kArray == 1) *values++ = plant->data.real[references[i] % kArray + 1];
  }
  return status;
}

// Unless it is strict, it takes a fixed parameter at any time, and leaves `derived` as it was.
int fmi2SetReal(Plant* plant, References references, size_t count, const double* values) {
  const enum Mode latest = has_trap(plant, "tunable") ? kAtEvent : kInitializing;
  for (size_t i = 0; i < count; ++i) {
    const unsigned first = references[i] % kArray;
    if (first < kInput && has_trap(plant, "strict") && plant->data.mode > latest)
      return complain(plant, "a parameter cannot be set now");
    plant->data.real[first] = *values++;
    if (references[i] / kArray == 1) plant->data.real[first + 1] = *values++;
  }
  plant->is_evaluated = false;
  return kOk;
}

int fmi2GetInteger(Plant* plant, References references, size_t count, int* values) {
  (void)references, (void)count;
  *values = plant->data.count;
  return kOk;
}

int fmi2GetBoolean(Plant* plant, References references, size_t count, int* values) {
  (void)references, (void)count;
  *values = plant->data.enabled;
  return kOk;
}

int fmi3GetBoolean(Plant* plant, References references, size_t count, bool* values) {
  (void)references, (void)count;
  *values = plant->data.enabled;
  return kOk;
}

int fmi2SetBoolean(Plant* plant, References references, size_t count, const int* values) {
  (void)references, (void)count;
  plant->data.enabled = *values;
  return plant->data.mode == kContinuous ? complain(plant, "a Boolean needs an event") : kOk;
}

int fmi3SetBoolean(Plant* plant, References references, size_t count, const bool* values) {
  const int value = *values;
  return fmi2SetBoolean(plant, references, count, &value);
}

// As OpenModelica's may be, it is wrong.
int fmi2GetDirectionalDerivative(Plant* plant, References unknowns, size_t count, References knowns,
                                 size_t known_count, const double* seeds, double* slopes) {
  (void)plant, (void)unknowns, (void)knowns, (void)known_count, (void)seeds;
  for (size_t i = 0; i < count; ++i) slopes[i] = 42;
  return kOk;
}

int fmi2DeSerializeFMUstate(Plant* plant, const char* bytes, size_t size, Data** state) {
  if (size != sizeof(Data)) return complain(plant, "a state of another size");
  *state = memcpy(malloc(size), bytes, size);
  return kOk;
}

int fmi2GetFMUstate(Plant* plant, Data** state) {
  if (!has_trap(plant, "saves")) return complain(plant, "it cannot save its state");
  return fmi2DeSerializeFMUstate(plant, (const char*)&plant->data, sizeof(Data), state);
}

int fmi2SetFMUstate(Plant* plant, const Data* state) {
  const int open = plant->data.open;
  plant->data = *state;
  if (has_trap(plant, "saves_badly")) plant->data.open = !open;
  plant->is_evaluated = false;
  return kOk;
}

int fmi2FreeFMUstate(Plant* plant, Data** state) {
  (void)plant;
  free(*state);
  *state = NULL;
  return kOk;
}

int fmi2SerializedFMUstateSize(Plant* plant, const Data* state, size_t* size) {
  (void)plant;
  *size = sizeof *state;
  return kOk;
}

int fmi2SerializeFMUstate(Plant* plant, const Data* state, char* bytes, size_t size) {
  (void)plant;
  memcpy(bytes, state, size);
  return kOk;
}

// These differ in FMI 3 at most by further arguments, which the models do not need.
ALSO(fmi3FreeInstance, fmi2FreeInstance);
ALSO(fmi3Reset, fmi2Reset);
ALSO(fmi3ExitInitializationMode, fmi2ExitInitializationMode);
ALSO(fmi3EnterEventMode, fmi2EnterEventMode);
ALSO(fmi3EnterContinuousTimeMode, fmi2EnterContinuousTimeMode);
ALSO(fmi3SetTime, fmi2SetTime);
ALSO(fmi3SetContinuousStates, fmi2SetContinuousStates);
ALSO(fmi3GetContinuousStates, fmi2GetContinuousStates);
ALSO(fmi3GetContinuousStateDerivatives, fmi2GetDerivatives);
ALSO(fmi3GetEventIndicators, fmi2GetEventIndicators);
ALSO(fmi3DoStep, fmi2DoStep);
ALSO(fmi3GetFloat64, fmi2GetReal);
ALSO(fmi3SetFloat64, fmi2SetReal);
ALSO(fmi3GetInt32, fmi2GetInteger);
ALSO(fmi3GetFMUState, fmi2GetFMUstate);
ALSO(fmi3SetFMUState, fmi2SetFMUstate);
ALSO(fmi3FreeFMUState, fmi2FreeFMUstate);
ALSO(fmi3SerializedFMUStateSize, fmi2SerializedFMUstateSize);
ALSO(fmi3SerializeFMUState, fmi2SerializeFMUstate);
ALSO(fmi3DeserializeFMUState, fmi2DeSerializeFMUstate);
