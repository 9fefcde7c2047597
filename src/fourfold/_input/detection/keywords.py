"""The words that columns are named with: in English by their role, and in other languages."""

SURE_TRUTH = {"true", "truth", "gold", "ground", "groundtruth", "gt", "actual", "actuals"}
SURE_TRUTH |= {"obs", "observed", "reference", "expected", "ytrue", "ytest"}
"""Words that can only mean the truth."""
LIKELY_TRUTH = {"label", "labels", "target", "targets", "y", "class", "outcome"}
"""Words that usually mean the truth, but may name a model's answer."""
PREDICTION = {"pred", "preds", "predict", "predicted", "prediction", "predictions"}
PREDICTION |= {"ypred", "yhat", "hat", "guess", "scored"}
SCORE = {"score", "scores", "prob", "probs", "proba", "probas", "probability", "probabilities"}
SCORE |= {"yscore", "yprob", "logit", "logits", "p", "p0", "p1"}
MODEL_OUTPUT = SCORE - {"score", "scores", "p", "p0", "p1"}
MODEL_OUTPUT |= PREDICTION | {"y", "model", "risk", "anomaly", "decision"}
"""Without one of these words, a "score" may be an input feature, such as an exam's."""
CONFIDENCE = {"confidence", "conf", "certainty"}
COUNT = {"n", "count", "counts", "freq", "frequency"}
WEIGHT = {"weight", "weights"}
INDEX = {"id", "idx", "index", "row", "unnamed", "fold", "uuid"}
ID_WORDS = {"id", "uuid"}
CASE = {"case", "sample", "row", "example", "instance", "record", "item", "image", "question"}
CASE |= {"patient", "subject", "participant", "user", "customer", "file", "filename", "path"}
CASE |= {"mrn", "subjid", "usubjid", "paciente"}
MODEL = {"model", "models", "classifier", "clf", "estimator", "algorithm", "algo", "learner", "llm"}
MODEL |= {"checkpoint", "modelo", "modell", "modèle", "模型", "모델", "モデル"}
MODEL_FAMILIES = {"rf", "forest", "lr", "logreg", "logistic", "svm", "svc", "knn", "nb", "tree"}
MODEL_FAMILIES |= {"xgb", "xgboost", "lgbm", "lightgbm", "catboost", "gbm", "mlp", "cnn", "lstm"}
MODEL_FAMILIES |= {"resnet", "vgg", "vit", "efficientnet", "bert", "roberta", "gpt", "llama"}
MODEL_FAMILIES |= {"claude", "gemini", "mistral", "qwen", "baseline", "ensemble"}
MAKER = {"make", "brand", "manufacturer"}
"""Beside one of these, a "model" is that of a car or a device."""
VARIANT = {"system", "arm", "method", "approach", "variant", "experiment", "config", "prompt"}
VARIANT |= {"run", "seed", "epoch", "wflow", "workflow", "pipeline"}
"""Names of columns that may tell models apart, but as often describe a case."""
REPEAT = {"repeat", "repetition", "rep"}
RUN = {"seed", "seeds", "run", "rerun"}
SEED = {"seed", "seeds", "random", "rng", "init"}
"""With one of these words, a column of runs cannot be one of recording sessions."""
OF_A_RUN = {"rng", "random", "state", "train", "training", "init", "model", "idx", "num"}
"""The other words of names such as `train_seed`, `run_idx` and `random_state`."""
ATTEMPT = REPEAT | {"sample", "trial", "attempt", "replicate", "rollout", "generation", "idx"}
"""Names of columns that may tell runs apart, but as often a case's repeated measurements."""
SPLIT = {"split", "set", "subset", "dataset", "partition", "phase", "stage", "fold"}
TRAINING = {"train", "training", "trainset", "trn", "tr", "fit", "insample"}
TRAINING |= {"trainval", "derivation", "entrenamiento", "treino", "treinamento", "apprentissage"}
TRAINING |= {"entraînement", "训练", "训练集", "訓練", "訓練集", "学習", "학습", "훈련"}
HELD_OUT = {"test", "testing", "testset", "tst", "val", "valid", "validation", "validate", "dev"}
HELD_OUT |= {"eval", "evaluation", "holdout", "heldout", "te", "oot", "oos", "outofsample"}
HELD_OUT |= {"prueba", "teste", "validación", "validação", "测试", "测试集", "验证", "验证集"}
HELD_OUT |= {"測試", "測試集", "テスト", "検証", "評価", "테스트", "검증", "평가"}
QUALIFIERS = {"id", "name", "type", "version", "key", "no", "number", "index", "is", "in", "data"}
QUALIFIERS |= {"ml", "cv", "used", "flag"}
"""Words that leave the meaning of a name unchanged, as in `model_id` or `is_train`."""
ABOUT_A_PREDICTION = {"correct", "time", "timestamp", "date", "latency", "ms", "seconds"}
ABOUT_A_PREDICTION |= {"acc", "accuracy", "pass", "passed", "success"}
"""Words that make a column a note on the prediction, as in `prediction_time`."""
BEING_RIGHT = {"correct", "incorrect", "right", "wrong", "error", "mistake", "misclassified", "hit"}
BEING_RIGHT |= {"match", "acc", "accuracy", "pass", "passed", "loss", "residual", "entropy"}
BEING_RIGHT |= {"tp", "fp", "fn", "tn", "flag", "flagged", "nll", "bce", "logloss"}
"""Names of columns that say whether the model was right, or by how much it was wrong."""
CLASS_NAMES = {"labels", "classes", "classnames", "labelnames", "targetnames", "categories"}
"""Names of a field that lists the classes of the scores beside it."""
FILLERS = {"test", "value", "of", "the", "model"}
"""Words that add nothing to the name of a role, as in `model_score`."""

# fmt: off
IN_OTHER_LANGUAGES = {
    "true": {
        "Korean": "실제, 정답, 참값, 실측, 관측",
        "Vietnamese": "thực tế, nhãn thực tế, nhãn thực, nhãn thật, nhãn đúng, nhãn gốc",
        "Chinese": "真实, 真實, 实际, 實際, 真值, 标准答案, 標準答案",
        "Japanese": "正解, 実際, 実測, 真値, 真の, 実績",
        "Spanish": "verdad, verdadero, verdadera, reales, observado, observada, esperado, esperada",
        "Portuguese": "verdade, verdadeiro, verdadeira, reais, gabarito",
        "German": "wahr, wahre, wahrer, wahres, wahrheit, tatsächlich, tatsächliche, tatsächlicher",
        "French": "vrai, vraie, vérité, réel, réelle, observé, observée, attendu, attendue",
    },
    "label": {  # "real" is also a class, beside "fake", so it is not taken as sure
        "Korean": "라벨, 레이블, 클래스, 타겟, 타깃, 범주",
        "Vietnamese": "nhãn, lớp",
        "Chinese": "标签, 標籤, 类别, 類別, 分类, 分類, 目标, 目標",
        "Japanese": "ラベル, クラス, 目的変数",
        "Spanish": "real, clase, etiqueta, objetivo",
        "Portuguese": "real, classe, rótulo, alvo",
        "German": "klasse, ziel, zielwert",
        "French": "classe, étiquette, cible",
    },
    "predicted": {
        "Korean": "예측, 추론",
        "Vietnamese": "dự đoán, dự báo",
        "Chinese": "预测, 預測",
        "Japanese": "予測, 推論, 推定, 予想",
        "Spanish": "predicción, predicciones, predicho, predicha, pronóstico",
        "Portuguese": "predição, predições, previsão, previsões, previsto, prevista, "
                      "predito, predita",
        "German": "vorhersage, vorhersagen, vorhergesagt, vorhergesagte, vorhergesagter, prognose",
        "French": "prédiction, prédictions, prédit, prédite, prévision, prévu, prévue",
    },
    "score": {
        "Korean": "점수",
        "Vietnamese": "điểm số, điểm",
        "Chinese": "得分, 分数, 分數",
        "Japanese": "スコア",
        "Spanish": "puntuación, puntaje",
        "Portuguese": "pontuação",
    },
    "probability": {
        "Korean": "확률",
        "Vietnamese": "xác suất",
        "Chinese": "概率, 機率, 几率",
        "Japanese": "確率",
        "Spanish": "probabilidad, probabilidades",
        "Portuguese": "probabilidade, probabilidades",
        "German": "wahrscheinlichkeit, wahrscheinlichkeiten",
        "French": "probabilité, probabilités",
    },
    "confidence": {
        "Korean": "신뢰도, 확신도",
        "Vietnamese": "độ tin cậy",
        "Chinese": "置信度, 信心度",
        "Japanese": "確信度, 信頼度",
        "Spanish": "confianza",
        "Portuguese": "confiança",
        "German": "konfidenz",
        "French": "confiance",
    },
    "value": {  # words that add nothing
        "Korean": "값, 결과, 된, 모델",
        "Vietnamese": "giá trị, kết quả, mô hình",
        "Chinese": "值, 结果, 結果, 的, 模型",
        "Japanese": "値, 結果, の, モデル",
        "Spanish": "valor, valores, resultado, de, del, la, modelo",
        "Portuguese": "valor, valores, resultado, da, do, modelo",
        "German": "wert, werte, ergebnis, modell",
        "French": "valeur, valeurs, résultat, de, du, la, modèle, terrain",
    },
}
"""For each English word, its usual translations. Accents, case and spaces do not matter."""
# fmt: on
