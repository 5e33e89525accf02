// Small FMUs for the tests. One binary holds them all, for both versions of FMI. Its token names
// the model and then any traps, as in "lag strict reset_crashes". tests/support/test_fmu.cpp has
// their descriptions.

#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { kOk, kWarning, kDiscard, kError };
enum Mode { kInstantiated, kInitializing, kAtEvent, kContinuous };
enum { kReals = 12, kMostStates = 2 };

// Every model has the same value references: three parameters, an input, two states, their rates,
// an output, a local and two indicators. An array has 100 more than its first element.
enum { kP0, kP1, kP2, kInput, kState, kRate = 6, kOutput = 8, kLocal, kIndicator, kArray = 100 };

/// All that a saved state holds.
typedef struct {
  enum Mode mode;
  double time, next_event;
  double real[kReals];
  double derived;  ///< Worked out from a parameter at the start, and not in the description.
  double past;     ///< What the steps have left behind.
  int open, count, enabled;
  bool ends;
} Data;

typedef struct Plant Plant;

typedef struct {
  const char* name;
  size_t states, indicators;
  double starts[kReals];
  void (*initialise)(Plant* plant);
  void (*evaluate)(Plant* plant);
  void (*update)(Plant* plant);  ///< At an event.
} Model;

struct Plant {
  const Model* model;
  char token[200], resources[1000];
  Data data;
  bool is_evaluated;
  void (*log_2)(void*, const char*, int, const char*, const char*, ...);
  void (*log_3)(void*, int, const char*, const char*);
};

/// Is 1 while no instance has been freed since the last was made.
extern double shared_gain;

const Model* model_named(const char* token);
bool has_trap(const Plant* plant, const char* trap);
