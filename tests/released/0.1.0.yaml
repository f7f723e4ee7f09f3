# What run folders of 0.1.0 hold: the fields of result.json and, for each model class, the names in
# its checkpoint. State is listed by the first part of its name.
result: format task model data seed fingerprint counts metrics seconds epochs best_epoch monitor
  protocol replicate settings training overrides audit notes curves device versions commit
models:
  bigram:
    class: socialml.cascade.models.counting.Bigram
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
    state: fitted user_names_json reading_json joins appearances successions
  call_at_rumors:
    class: socialml.rumor.models.call_at_rumors.CallAtRumors
    settings: batch_size learning_rate weight_decay max_epochs patience vocabulary_size step_posts
      min_steps max_posts hidden_sizes attention_penalty attention_learning_rate dropout
    state: fitted class_weights reading_options kept_vocabulary lstms first_state attention output
  cascade_ranker:
    class: socialml.cascade.models.ranker.CascadeRanker
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
      width dropout queries samples sweeps shortlist
    state: fitted user_names_json reading_json joins graph_indptr graph_indices past_lengths past_users
      past_times table_json candidate_scale query_scale query modulation candidate head ending
  cn:
    class: socialml.link.models.heuristics.Heuristic
    settings: batch_size learning_rate weight_decay max_epochs patience nodes index
    state: fitted seed known_indptr known_indices node_names_json columns_json
  cnn:
    class: socialml.rumor.models.cnn.Cami
    settings: batch_size learning_rate weight_decay max_epochs patience vocabulary_size windows
      embedding_size dropout
    state: fitted class_weights reading_options kept_vocabulary embedding network
  deepdiffuse:
    class: socialml.cascade.models.deepdiffuse.DeepDiffuse
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
      recency width span time_weight dropout
    state: fitted user_names_json reading_json joins mean_emphasis typical_gap embedding lstm
      attention output when
  densenet_lp:
    class: socialml.link.models.densenet_lp.DenseNetLP
    settings: batch_size learning_rate weight_decay max_epochs patience nodes dimensions walks_per_node
      walk_length window p q walk_engine matrix_size hops cross growth_rate blocks parts
    state: fitted seed known_indptr known_indices node_names_json columns_json network averaged
  dtc:
    class: socialml.rumor.models.dtc.Dtc
    settings: batch_size learning_rate weight_decay max_epochs patience max_depth min_leaf_claims
    state: fitted class_weights reading_options inputs feature_names feature_means feature_spreads
      children_of tested_feature threshold log_odds
  eann:
    class: socialml.rumor.models.eann.Eann
    settings: batch_size learning_rate weight_decay max_epochs patience vocabulary_size max_posts
      max_words word_size word_vectors image_encoder image_weights filters hidden_size event_clusters
      reversal dropout
    state: fitted class_weights reading_options kept_vocabulary sees_images event_of_claim words
      text_cnn text image detector discriminator events
  efat:
    class: socialml.cascade.models.efat.EFAT
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
      recency width heads gat_engine external_factors window slices kernel_sizes dropout
    state: gamma fitted user_names_json reading_json joins graph_indptr graph_indices mean_emphasis
      slice_seconds log_lambda embedding attention lstm external output
  forest:
    class: socialml.cascade.models.forest.Forest
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
      recency width dropout reinforce reinforce_from reinforce_weight
    state: fitted user_names_json reading_json joins graph_indptr graph_indices mean_emphasis
      deepwalk_means neighbourhoods embedding position gru first_hop second_hop output
  gru:
    class: socialml.rumor.models.gru.Gru
    settings: batch_size learning_rate weight_decay max_epochs patience vocabulary_size intervals
      embedding_size hidden_size dropout
    state: fitted class_weights reading_options kept_vocabulary embedding gru output
  hidan:
    class: socialml.cascade.models.hidan.HiDAN
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
      recency embedding width span time_bins bin_width dropout
    state: decay influence fitted user_names_json reading_json joins mean_emphasis bin_seconds
      embedding to_x as_target as_source gate_x gate_d features output
  line:
    class: socialml.link.models.embeddings.LINE
    settings: batch_size learning_rate weight_decay max_epochs patience nodes penalty dimensions
      samples_per_link
    state: fitted seed reference weights bias known_indptr known_indices node_names_json columns_json
  link_booster:
    class: socialml.link.models.link_booster.LinkBooster
    settings: batch_size learning_rate weight_decay max_epochs patience nodes parts negatives
      max_links trees leaves feature_fraction penalty
    state: fitted seed trees_json known_indptr known_indices node_names_json columns_json
  mkemn:
    class: socialml.rumor.models.mkemn.Mkemn
    settings: batch_size learning_rate weight_decay max_epochs patience vocabulary_size max_posts
      max_words word_size word_vectors image_encoder image_weights hidden_size concept_size windows
      filters event_size memory_clusters knowledge repeat_damping summary label_start dropout
      word_dropout
    state: memory fitted class_weights reading_options kept_vocabulary sees_images kept_knowledge
      words word_gru concepts concept_attention visual_attention cnn post_gru classifier
  node2vec:
    class: socialml.link.models.embeddings.Node2Vec
    settings: batch_size learning_rate weight_decay max_epochs patience nodes penalty dimensions
      walks_per_node walk_length window p q walk_engine
    state: fitted seed reference weights bias known_indptr known_indices node_names_json columns_json
  popularity:
    class: socialml.cascade.models.counting.Popularity
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
    state: fitted user_names_json reading_json joins appearances
  rumor_stack:
    class: socialml.rumor.models.rumor_stack.RumorStack
    settings: batch_size learning_rate weight_decay max_epochs patience vocabulary_size text_encoder
      max_claims specialist_penalty generalist_penalty blend_penalty
    state: fitted class_weights reading_options kept_vocabulary inputs feature_names feature_means
      feature_spreads character_idf has_trees words_data words_indices words_indptr characters_data
      characters_indices characters_indptr thread_data thread_indices thread_indptr presence_data
      presence_indices presence_indptr counts_known known_labels generalist generalist_scale words_coefficients
      characters_coefficients thread_coefficients presence_coefficients counts_coefficients blend
      gate
  snidsa:
    class: socialml.cascade.models.snidsa.SNIDSA
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
      recency embedding width dropout
    state: fitted user_names_json reading_json joins graph_indptr graph_indices mean_emphasis
      embedding structure gates to_cell to_state output
  svm_ts:
    class: socialml.rumor.models.svm_ts.SvmTs
    settings: batch_size learning_rate weight_decay max_epochs patience vocabulary_size intervals
      topics inverse_penalty
    state: fitted class_weights reading_options kept_vocabulary topics_of_word inputs feature_names
      feature_means feature_spreads weights bias
  tfidf:
    class: socialml.rumor.models.tfidf.Tfidf
    settings: batch_size learning_rate weight_decay max_epochs patience vocabulary_size source_weight
      inverse_penalty
    state: fitted class_weights reading_options kept_vocabulary weights bias
  topolstm:
    class: socialml.cascade.models.topolstm.TopoLSTM
    settings: batch_size learning_rate weight_decay max_epochs patience users score_eos has_graph
      recency width dropout
    state: fitted user_names_json reading_json joins graph_indptr graph_indices mean_emphasis
      embedding lstm output
