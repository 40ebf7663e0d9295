// Halide's simplifier behind a pipe, since its Python bindings do not expose it.
//
// A request is one line in postfix: an expression, then its facts. A word is an operator's name, an
// integer, true, false, or a variable (i:NAME or b:NAME). The reply is the simplifier's CPU seconds
// and then the result in postfix, where ? stands for anything that these words cannot spell.
// Integers have 64 bits: the rules are those of 32 bits, and no case assumes a 32-bit range.

#include <ctime>
#include <iostream>
#include <sstream>

#include "Halide.h"

using namespace Halide;
using namespace Halide::Internal;

#define BINARY_NODES(X)                                                                          \
    X(Add, "add") X(Sub, "sub") X(Mul, "mul") X(Div, "eucliddiv") X(Mod, "euclidmod")            \
    X(Min, "min") X(Max, "max") X(LT, "lt") X(LE, "le") X(GT, "gt") X(GE, "ge") X(EQ, "eq")      \
    X(NE, "ne") X(And, "and") X(Or, "or")

Expr pop(std::vector<Expr> &stack) {
    Expr top = stack.back();
    stack.pop_back();
    return top;
}

Expr read(const std::string &word, std::vector<Expr> &stack) {
#define READ(Node, name)                    \
    if (word == name) {                     \
        Expr b = pop(stack);                \
        return Node::make(pop(stack), b);   \
    }
    BINARY_NODES(READ)
    if (word == "not") return Not::make(pop(stack));
    if (word == "neg") return Sub::make(make_zero(Int(64)), pop(stack));
    if (word == "select") {
        Expr otherwise = pop(stack), then = pop(stack);
        return Select::make(pop(stack), then, otherwise);
    }
    if (word == "true" || word == "false") return make_bool(word == "true");
    if (word.size() > 2 && word[1] == ':') return Variable::make(word[0] == 'b' ? Bool() : Int(64), word);
    return IntImm::make(Int(64), std::stoll(word));
}

std::string postfix(const Expr &e) {
#define WRITE(Node, name) \
    if (auto *node = e.as<Node>()) return postfix(node->a) + postfix(node->b) + " " name;
    BINARY_NODES(WRITE)
    if (auto *node = e.as<Not>()) return postfix(node->a) + " not";
    if (auto *node = e.as<Select>()) {
        return postfix(node->condition) + postfix(node->true_value) + postfix(node->false_value) + " select";
    }
    if (auto *node = e.as<Variable>()) return " " + node->name;
    if (auto *node = e.as<IntImm>()) return " " + std::to_string(node->value);
    if (e.type().is_bool() && is_const(e)) return is_const_one(e) ? " true" : " false";
    return " ?";
}

double cpu_seconds() {
    timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

int main() {
    for (std::string line; std::getline(std::cin, line);) {
        std::vector<Expr> stack, facts;
        std::istringstream words(line);
        for (std::string word; words >> word;) stack.push_back(read(word, stack));
        // Halide learns only from facts in its own normal form, as they are during lowering.
        for (size_t i = 1; i < stack.size(); i++) facts.push_back(simplify(stack[i]));
        double start = cpu_seconds();
        Expr result = simplify(stack[0], true, Scope<Interval>::empty_scope(),
                               Scope<ModulusRemainder>::empty_scope(), facts);
        double seconds = cpu_seconds() - start;
        std::cout << seconds << postfix(substitute_in_all_lets(result)) << std::endl;
    }
}
